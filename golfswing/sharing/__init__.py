"""What a release tells those who get it: terms, citation and metadata. Whether it may be published."""
