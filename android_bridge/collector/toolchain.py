"""The Debian tools that build the collector. `.ci/android` installs them."""

import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

from selfloc_core.errors import InputError

SHARE = Path(__file__).parents[2] / "build" / "android" / "usr" / "share"
ANDROID_JAR = SHARE / "java" / "com.android.android-23.jar"
DX_JAR = SHARE / "java" / "com.android.dx-10.0.0.jar"
JSON_JAR = SHARE / "java" / "com.android.json.jar"  # Android's org.json, to run the collector on a JVM
FRAMEWORK_RESOURCES = SHARE / "android-framework-res" / "framework-res.apk"
LIBRARY_JARS = (SHARE / "java" / "jeromq-0.6.0.jar", SHARE / "java" / "jnacl-1.0.jar")
LIBRARY_NOTICES = {
    "JeroMQ": SHARE / "doc" / "libjeromq-java" / "copyright",
    "jnacl": SHARE / "doc" / "libjnacl-java" / "copyright",
}
_PROGRAMS = ("aapt2", "apksigner", "dexdump", "java", "javac", "keytool", "proguard", "zipalign")
_JAVA_8_CLASS_VERSION = (52).to_bytes(2)


def missing() -> list[str]:
    files = (ANDROID_JAR, DX_JAR, JSON_JAR, FRAMEWORK_RESOURCES, *LIBRARY_JARS)
    return [name for name in _PROGRAMS if not shutil.which(name)] + [file.name for file in files if not file.exists()]


def run(*words: str | Path) -> str:
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode:
        raise InputError(f"{words[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def write_java_8_library(jar: Path) -> None:
    """ProGuard 6 cannot read a newer JDK's modules, but the JDK keeps Java 8's signatures for `javac --release 8`."""
    jdk = Path(shutil.which("javac") or "").resolve().parents[1]
    with ZipFile(jdk / "lib" / "ct.sym") as signatures, ZipFile(jar, "w") as library:
        for name in signatures.namelist():
            if name.endswith(".sig") and "8" in name.partition("/")[0]:
                _releases, _module, path = name.split("/", 2)
                data = signatures.read(name)
                library.writestr(path.removesuffix("sig") + "class", data[:6] + _JAVA_8_CLASS_VERSION + data[8:])
