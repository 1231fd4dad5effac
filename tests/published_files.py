"""All the text that a results folder gives away."""

import base64
import re
import zipfile


def texts_in(folder):
    """By file. Office files are unzipped, and figures that a page embeds are decoded."""
    found = {}
    for path in sorted(each for each in folder.rglob("*") if each.is_file()):
        name = path.relative_to(folder).as_posix()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts = [n for n in archive.namelist() if not n.endswith((".png", ".jpeg"))]
                found[name] = "\n".join(archive.read(n).decode() for n in parts)
        else:
            found[name] = _decoded(path.read_text(encoding="utf-8"))
    return found


def _decoded(text):
    pattern = r"svg\+xml;base64,([\w+/=]+)"
    return re.sub(pattern, lambda found: base64.b64decode(found[1]).decode(), text)


def without_drawing(text):
    """Less the coordinates of strokes, among which any number turns up by chance."""
    return re.sub(r' (d|x|y|transform|width|height|viewBox)="[^"]*"', "", text)
