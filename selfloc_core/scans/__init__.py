"""The one type that every table, survey and phone is read into."""
