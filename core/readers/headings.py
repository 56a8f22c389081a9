"""What a column's heading says: its name, its unit and the part that it plays."""

import re
import unicodedata
from functools import lru_cache

from enose.core.lines import is_unit
from enose.core.recording import ChannelKind

_BRACKETED = re.compile(r"(.*?)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\])")
_PLAIN = str.maketrans("（）［］", "()[]", "\0\u200b\ufeff")
_TIME_WORD = r"time|timestamp|date|datetime|elapsed|uptime|tempo|zeit|datum|fecha|hora|tiempo|temps|waktu"

NAMING_ROLES = ("label", "domain", "group")
# Each is matched against the whole heading, as `words` spells it.
ROLE_HEADINGS = {
    "time": rf"(\w+ )?({_TIME_WORD})( \w+){{0,3}}|t|ts|t (s|ms|sec|min)|m?s|secs?|seconds|minutes|millis"
    r"|milliseconds|micros|epoch|unix|unixtime|utc|clock|data|uhrzeit|zeitstempel|heure|x value|created at"
    r"|时间|時間|시간|время",
    "counter": r"|index|idx|i|n|nr|row|count|counter|seq|sequence|id|entry id|unnamed 0|frame|line|tick"
    r"|no|sample|reading|scan|record|(sample|row|reading|frame|scan|record) (no|nr|number|index|count)",
    "label": r"labels?|class|classe|clase|class (name|label|id)|target|odou?r|smell|analyte|substance"
    r"|category|gas (name|type|label)|sample (name|type|label)|label name|variety|species|y",
    "domain": r"domain|batch|carrier|device|device id|board|board id",
    "group": r"group|specimen|animal|subject|patient|sample id",
    "phase": r"phase|fase|stage|state|status|step|mode|phase name|etapa",
    "cycle": r"(cycle|ciclo|zyklus|trial|run|measurement|repetition|replicate)( (no|nr|number|id|index))?",
    "sensor": r"(sensor|channel)( (index|id|name|no|number))?",
    "heater_step": r"heater (profile )?step( index)?|gas index|heater index",
    "concentration": r"(\w+ )?(concentration|conc)( ppm)?",
}
_ROLES = {role: re.compile(pattern) for role, pattern in ROLE_HEADINGS.items()}
_READBACK = re.compile(
    r"\b(flow|mfc|valve|pump|fan|heater|setpoint|battery|batt|vbat|vcc|vref|supply|rssi|relay|pwm|error"
    r"|alarm)\b"
)
_AMBIENT = re.compile(
    r"\b(temp|tmp|temperatur[ae]?|hum|humi|humid|humidity|rh|umidade|humedad|humidite|(luft)?feuchte"
    r"|(luft)?feuchtigkeit|press|pres|pressure|pressao|presion|pression|(luft)?druck|baro|altitude|alt"
    r"|dew ?point|suhu|kelembaban)\b|^[thp]$|温度|湿度|气压|температура|влажность|давление"
)
_AMBIENT_UNIT = re.compile(r"(°|º|\*|deg ?)[CF]?|℃|[CFK]|% ?RH|RH ?%?|[hkM]?Pa|m?bar|atm|psi|mmHg", re.I)


@lru_cache(maxsize=16384)
def words(heading: str) -> str:
    """'relHumidity_2' as 'rel humidity 2', without accents."""
    plain = "".join(c for c in unicodedata.normalize("NFD", heading) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", unicodedata.normalize("NFC", plain))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold())).replace("time stamp", "timestamp")


@lru_cache(maxsize=16384)
def role_of(name: str) -> str | None:
    """The role that a heading suggests. The column's values have the last word."""
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(words(name))), None)


def is_level(heading: str) -> bool:
    """Whether it heads the concentration of whichever gas the label names."""
    return heading.casefold() == "ppm" or role_of(name_and_unit(heading)[0]) == "concentration"


def kind_of(name: str, unit: str = "") -> ChannelKind:
    if _READBACK.search(words(name)):
        return "readback"
    return "ambient" if _AMBIENT.search(words(name)) or _AMBIENT_UNIT.fullmatch(unit) else "gas"


def name_and_unit(heading: str) -> tuple[str, str]:
    """'MQ2 (kOhm)' as ('MQ2', 'kOhm'). Round brackets that hold no unit, as in 'GM102B (NO2)', stay."""
    heading = unicodedata.normalize("NFC", " ".join(heading.translate(_PLAIN).split()))
    match = _BRACKETED.fullmatch(heading) if heading.endswith((")", "]")) and len(heading) < 200 else None
    if match and match[1]:
        unit = (match[2] or match[3] or "").strip()
        if is_unit(unit) or (match[3] and not unit.isdigit()):
            return match[1], unit
    return heading, ""


def told_apart(names: list[str]) -> list[str]:
    """A name that comes again gets a number."""
    uses: dict[str, int] = {}
    taken, distinct = set(names), []
    for name in names:
        uses[name] = uses.get(name, 0) + 1
        while uses[name] > 1 and f"{name} #{uses[name]}" in taken:
            uses[name] += 1
        distinct.append(name if uses[name] == 1 else f"{name} #{uses[name]}")
    return distinct
