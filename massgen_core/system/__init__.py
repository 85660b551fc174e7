"""What the product needs of the operating system: folders, files, pipes, addresses and accounts."""
