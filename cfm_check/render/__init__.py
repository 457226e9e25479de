"""A `Report` as text, Markdown, HTML and files. Nothing here measures anything."""
