"""Results as people read them: plain text, the terminal and self-contained pages."""
