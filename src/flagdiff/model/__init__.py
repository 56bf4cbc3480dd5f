"""The data that moves through the pipeline. Nothing here does I/O."""
