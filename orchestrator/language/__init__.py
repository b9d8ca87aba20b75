"""Files in, checked and compiled workflows out."""
