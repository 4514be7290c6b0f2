"""The panels around the canvas. Each shows a part of the document, and edits it."""
