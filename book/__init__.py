"""The book's sources. They install as ``extda.book``, where ``extda notebooks`` reads them."""
