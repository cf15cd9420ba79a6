"""Reading videos and folders of pictures."""
