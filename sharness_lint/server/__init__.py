"""The language server: an editor's buffers in, diagnostics and edits out."""
