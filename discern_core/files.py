"""Opening a user's file: its limits, what it really is, and its bytes as text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from charset_normalizer import from_bytes

from discern_core.errors import DiscernError

MB = 1024 * 1024
MAX_BYTES = 20 * MB
# A docx or xlsx may unpack to this many times the size limit.
UNPACKED = 10

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp950"]
_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FOLDERS = {".docx": "word/", ".xlsx": "xl/"}
_AS_DOCX = "请用 Word 或 WPS 打开，另存为 .docx"
_AS_XLSX = "请用 Excel 或 WPS 打开，另存为 .xlsx"
_PDF = "PDF 不能直接读取，请用 Word 或 WPS 转成 .docx，或把文字复制出来存为 .txt"
_PHOTO = "照片里的文字不能直接读取，请先用微信或 WPS 的“提取文字”，再存为 .docx 或 .txt"
_ADVICE = {
    suffix: advice
    for suffixes, advice in (
        (".doc .wps .wpt .rtf .odt .dot .dotx .docm .pages", f"不能读取这种文档，{_AS_DOCX}"),
        (".xls .et .ett .ods .xlsm .xlsb .xltx .numbers", f"不能读取这种表格，{_AS_XLSX}"),
        (".pdf", _PDF),
        (".jpg .jpeg .png .heic .heif .webp .bmp .gif .tif .tiff", _PHOTO),
        (".zip .rar .7z", "不能读取压缩包，请先解压，再选择里面的文件"),
    )
    for suffix in suffixes.split()
}
_SIGNATURES = {
    (b"\xd0\xcf\x11\xe0",): "文件设了密码，或是改了扩展名的旧版文件。请打开它，去掉密码，另存为 .docx 或 .xlsx",
    (b"%PDF-",): f"这其实是 PDF。{_PDF}",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): f"这其实是图片。{_PHOTO}",
    (b"{\\rtf",): f"这其实是 RTF 文档，{_AS_DOCX}",
}


def read(path: Path, suffixes: Sequence[str], max_bytes: int | None = MAX_BYTES) -> bytes:
    """The bytes of a file that is what its suffix says, and within the limits unless they are None."""
    suffix = path.suffix.lower()
    if path.is_dir():
        raise DiscernError("这是文件夹，请选择里面的文件。")
    if suffix not in suffixes:
        advice = _ADVICE.get(suffix, f"不能读取{f' {suffix} ' if suffix else '没有扩展名的'}文件，请换一种格式保存")
        raise DiscernError(f"{advice}。这里可用的格式：{'、'.join(suffixes)}。")
    try:
        size = path.stat().st_size
        if max_bytes is not None and size > max_bytes:
            raise DiscernError(
                f"文件太大（{size / MB:.1f} MB），上限是 {max_bytes / MB:g} MB。请删去图片，或分成几个文件。"
            )
        data = path.read_bytes()
    except OSError as error:
        raise DiscernError(f"找不到或打不开 {legal(str(path))}，请检查文件名和权限。") from error
    if not data:
        raise DiscernError("文件是空的，请确认内容已经保存。")
    for signatures, advice in _SIGNATURES.items():
        if data.startswith(signatures):
            raise DiscernError(f"{advice}。")
    _require_kind(data, suffix)
    if suffix in _FOLDERS and max_bytes is not None:
        _require_unpacked(data, max_bytes * UNPACKED)
    return data


def text(data: bytes) -> str:
    """The text of a file saved as UTF-8, Windows' Unicode, GBK or Big5, its lines ended by line feeds."""
    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if best is None:
        raise DiscernError("认不出文件的文字编码，请用记事本或 Excel 打开，以 UTF-8 编码另存。")
    return re.sub("\r+\n|\r", "\n", str(best).lstrip("\ufeff"))


def legal(content: str) -> str:
    """`content` with a space for each character that an Office file cannot hold."""
    return _ILLEGAL_IN_XML.sub(" ", content)


def unpacked(data: bytes) -> Iterator[bytes]:
    """All that a docx or xlsx unpacks to, a megabyte at a time, whatever sizes it declares."""
    with parsing(), ZipFile(BytesIO(data)) as archive:
        for member in archive.infolist():
            # Only these two, which are all that Office uses, unpack a piece at a time.
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise NotImplementedError(member.compress_type)
            member.file_size = 1 << 62
            with archive.open(member) as content:
                while piece := content.read(MB):
                    yield piece


@contextmanager
def parsing() -> Iterator[None]:
    """Turn whatever a library raises over a damaged Office file into advice."""
    try:
        yield
    except DiscernError:
        raise
    except Exception as error:
        raise DiscernError(
            "文件已损坏或格式不标准。请用 Word、Excel 或 WPS 打开，重新另存为 .docx 或 .xlsx。"
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into advice."""
    try:
        yield
    except OSError as error:
        raise DiscernError(
            f"无法写入 {path}（{error.strerror}）。如果它正开着，请先关闭；否则请换一个位置。"
        ) from error


def _require_kind(data: bytes, suffix: str) -> None:
    if not data.startswith(b"PK\x03\x04"):
        if suffix in _FOLDERS:
            advice = _AS_DOCX if suffix == ".docx" else _AS_XLSX
            raise DiscernError(f"这不是真正的 {suffix} 文件，可能只是改了扩展名。{advice}。")
        return
    with parsing(), ZipFile(BytesIO(data)) as archive:
        names = archive.namelist()
    kinds = [kind for kind, folder in _FOLDERS.items() if any(name.startswith(folder) for name in names)]
    if not kinds:
        raise DiscernError("文件的内容与扩展名不符。请用原来的软件打开，另存为 .docx 或 .xlsx。")
    if suffix not in kinds:
        raise DiscernError(f"这其实是 {kinds[0]} 文件，请把扩展名改为 {kinds[0]}。")


def _require_unpacked(data: bytes, limit: int) -> None:
    size = 0
    for piece in unpacked(data):
        size += len(piece)
        if size > limit:
            raise DiscernError(f"文件解压后超过 {limit / MB:g} MB 的上限，请分成几个文件。")
