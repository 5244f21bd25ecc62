"""The transcripts of each host, read as steps that are in no host's terms."""
