VIDEO_SUFFIXES = {
    ".avi",
    ".mp4",
    ".mov",
    ".mkv",
    ".m4v",
    ".webm",
    ".mts",
    ".m2ts",
    ".mpg",
    ".mpeg",
    ".wmv",
    ".dv",
}
