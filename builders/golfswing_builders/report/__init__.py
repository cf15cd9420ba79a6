"""`report.html`: how good the labels of a release are."""
