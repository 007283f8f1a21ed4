"""Table files as rows of cells, whatever their format. What the cells mean is not known here."""
