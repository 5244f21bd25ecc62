"""The optional models: embeddings, and a language model."""
