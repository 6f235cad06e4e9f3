"""Word and Excel files: checking and marking a class's work, and making worksheets."""
