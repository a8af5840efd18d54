import pytest


@pytest.fixture
def pdf():
    """Makes a PDF from each page's lines and (title, page index) bookmarks."""

    def pdf(pages, bookmarks=(), encrypted=False):
        first_page, first_bookmark = 4, 4 + 2 * len(pages)
        kids = " ".join(f"{first_page + 2 * at} 0 R" for at in range(len(pages)))
        objects = [
            "<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R>>",
            f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
            f"<</First {first_bookmark} 0 R>>" if bookmarks else "<<>>",
        ]
        font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        for lines in pages:
            stream = (
                "BT /F 12 Tf 20 TL 50 700 Td " + "".join(f"({line})' " for line in lines) + "ET"
            )
            objects += [
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}"
                f"/Contents {len(objects) + 2} 0 R>>",
                f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
            ]
        for at, (title, page) in enumerate(bookmarks, 1):
            following = f"/Next {first_bookmark + at} 0 R" if at < len(bookmarks) else ""
            objects.append(f"<</Title({title})/Dest[{first_page + 2 * page} 0 R/Fit]{following}>>")
        body = "".join(f"{at} 0 obj\n{text}\nendobj\n" for at, text in enumerate(objects, 1))
        key = f"<{'ab' * 32}>"
        lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>" if encrypted else ""
        return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{lock}>>\n%%EOF\n".encode()

    return pdf
