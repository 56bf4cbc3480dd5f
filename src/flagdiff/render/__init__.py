"""Reports to text. Recorded text passes through `escape` on its way into every format."""
