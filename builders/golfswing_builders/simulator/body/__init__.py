"""Who swings, and with what: the segments of a body, golfers and clubs."""
