"""What we tell people about several runs of one prompt: side by side, before and after, a what-if, a blind pick."""
