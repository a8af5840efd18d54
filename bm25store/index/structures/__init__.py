"""What a segment is made of. Each structure is a module, as interface.py describes."""
