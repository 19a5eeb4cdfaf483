"""What there is to draw of a witness, for the review page and for Mermaid alike."""
