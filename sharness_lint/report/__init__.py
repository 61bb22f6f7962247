"""One module for each output format. They return text and print nothing."""
