"""`golfswing-sim`: its golfers and cameras, its frozen labels, and its pictures."""
