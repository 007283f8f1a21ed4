"""An open survey and the work going on in it. There are no widgets here."""
