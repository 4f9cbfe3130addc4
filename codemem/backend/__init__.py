"""What `Memory` works on: a store that this process opens, or one that a server keeps."""
