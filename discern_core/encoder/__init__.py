"""What the parser and the detector share: a BERT-style encoder, our adapter, a fast way to run it."""
