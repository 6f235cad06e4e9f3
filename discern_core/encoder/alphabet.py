"""One token per character, so that a token's place is a character's place."""

from discern_core.encoder.hub import fetch_encoder

# bert-base-chinese has no token for these.
STAND_INS = dict(zip("“”‘’—–―…", "「」『』---⋯", strict=True))


class Alphabet:
    """The characters that an encoder knows."""

    def __init__(self, backbone: str) -> None:
        tokens = (fetch_encoder(backbone) / "vocab.txt").read_text(encoding="utf-8").split("\n")
        self._ids = {token: index for index, token in enumerate(tokens)}
        for character in (*STAND_INS, *map(chr, range(ord("A"), ord("Z") + 1))):
            if (stand_in := STAND_INS.get(character, character.lower())) in self._ids:
                self._ids[character] = self._ids[stand_in]

    def encode(self, text: str) -> list[int]:
        """[CLS], an id for each character of plain `text`, [SEP]."""
        ids, unknown = self._ids, self._ids["[UNK]"]
        return [ids["[CLS]"], *(ids.get(character, unknown) for character in text), ids["[SEP]"]]
