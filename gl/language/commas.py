"""Lists as a SPEC and an annotation write them."""


def split(text: str) -> list[str]:
    """Splits at the commas outside brackets and quotes."""
    parts, start, depth, quote = [], 0, 0, ""
    for index, character in enumerate(text):
        if quote:
            quote = "" if character == quote else quote
        elif character in "\"'" and not text[index - 1 : index].isalnum():
            quote = character
        elif character == "," and depth == 0:
            parts.append(text[start:index])
            start = index + 1
        else:
            depth += (character in "([{") - (character in ")]}")
    return [part.strip() for part in (*parts, text[start:])]
