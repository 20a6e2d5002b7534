"""What headers and labels are usually called. Patterns are for `as_words`. Content decides where these say nothing."""

import re


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b".replace("_", " "))


DATE = _any_word(r"date\w* \w*datum fecha data day week\w* \w*week period\w* time jour semaine semana woche onset дата")
NOT_THE_DATE = _any_word(
    r"\w*updated? modified created birth\w* dob naissance nacimiento download\w* extract\w* season"
)
VERSION = _any_word(r"as_of asof issue vintage version release\w* published")
WEEK_START = _any_word(r"\w*start\w* begin\w* commenc\w* debut inicio ini w_c week_of")
WEEK_END = _any_word(r"(?:week)?end(?:ing|date)? fin")
YEAR = re.compile(r"(?:iso|mmwr|epi)? ?(?:year|yr|annee|an|ano|anio|jahr|anno|jaar|rok|год)")
WEEK = re.compile(
    r"(?:iso|mmwr|epi|epidemiological|calendar)? ?(?:week|wk|semaine|semana|se|\w*woche|kw|settimana|неделя)"
    r"(?: (?:no|number|num|epi\w*))?"
)
MONTH = re.compile(r"month|mois|mes|monat|mese|maand|месяц")
DAY = re.compile(r"day|jour|dia|tag|giorno|dag")
ISO_WEEKS = _any_word(r"iso\w* kw \w*woche year_?week")  # the last is the ECDC's
MMWR_WEEKS = _any_word(r"mmwr\w* ili_?total cdc")

_CASES = r"cases? cas casos? casi confirm\w* f(?:a|ae)lle gevallen случа\w* 病例\w* 确诊\w*"
OBVIOUS = re.compile(rf"(?:new )?(?:{'|'.join(_CASES.split())})")
OUTCOME = _any_word(
    rf"{_CASES} deaths? deceased dead deces muert\w* fallec\w* obitos? mort\w* tote todes\w* admi(?:ss|t)\w* hosp\w* "
    r"icu recover\w* active tests? tested positiv\w* doses? vaccin\w* \w*ili(?:total)? s?ari visits? infect\w* "
    r"notif\w* consult\w* patients detections? inciden\w*"
)
AMOUNT = _any_word(
    r"counts? values? observations? ^n number total\w* cumul\w* new$ freq anzahl nombre valor valeur wert"
)
DERIVED = _any_word(r"per rates? ratio smooth\w* avg average mean rolling % percent\w* pct taux tasa")
CUMULATIVE = re.compile(r"cumul|kumul|\bcum\b|to date|\bytd\b")
NEW = re.compile(r"new|nouve|nuev|neu|nuov|novo|daily")
LEVEL = re.compile(r"^active|prevalen|occup|census|in hospital|(?:hosp|icu) patients|%|percent|positivity|weighted ili")
TOTAL = re.compile(
    r"(?:grand |sub ?)?totals?(?: .*)?|all(?: .*)?|overall|sum|both(?: sexes)?|persons|tou(?:s|tes)(?: .*)?|"
    r"ensemble|tod[oa]s|alle|amb[oa]s(?: .*)?|totale|totaal|(?:ins)?gesamt|summe|итого|всего|合计"
)
PLAIN_TOTAL = re.compile(r"(?:grand )?totals?|all(?: regions| areas| districts)?|overall|sum|totale|(?:ins)?gesamt")
TOTAL_REGION = re.compile(rf"{PLAIN_TOTAL.pattern}|(?:.* )?(?:sub)?totals?(?: .*)?")

_PLACES = (
    r"regi[oa]\w* entidad countr(?:y|ies)\w* states? provinc\w* distri[ckt]\w* county location\w* "
    r"area\w* geograph\w* place city territor\w* jurisdiction municip\w* admin entity organisation\w* org_?unit\w* "
    r"facility site zone ward pays pais paese land bundesland \w*kreis gouvernorat governorate "
    r"depart\w* commune comuna comune estado uf dep reg lga adm регион 地区 省份?"
)
_TAGS = r"ids? uid codes? fips iso geo_?id abbrev\w* zip postcode"
PLACE, CODE = _any_word(_PLACES), _any_word(_TAGS)
NO_PLACE = _any_word(r"type level travel\w* birth origin treatment death exposure")
VAGUE_PLACE = _any_word(r"place site zone area facility ward city")
STRATUM = _any_word(
    r"age\w* sex\w* gender edad idade alter\w* eta geschlecht stratum strata race ethnic\w* возраст пол"
)
SEX = re.compile(r"[mfhw]|(?:fe)?males?|(?:wo)?men|hommes?|femmes?|hombres|mujeres")
STRATUM_VALUE = re.compile(rf"{SEX.pattern}|\d+ (?:to )?\d+(?: y\w*| ans)?|\d+ (?:y\w*|ans|plus)")
SIGNALS = _any_word(r"indicat\w* metric\w* variable measure signal target pathogen disease maladie enfermedad survtype")
POPULATION = re.compile(r"(?:total )?(?:pop|popula\w*|poblacion|einwohner\w*|habitant\w*)(?: data| size)?(?: \d+)?")
INCOMPLETE = _any_word(r"delay_period incomplete provisional preliminary")
TRUE = re.compile(r"true|yes|y|t|1")
PERSON = _any_word(r"onset symptom\w* sintoma\w* (?:case|patient|person|record)_(?:ids?|no|number)")
# Numbers that count nothing.
LABEL = re.compile(
    rf"(?:{'|'.join((_PLACES + ' ' + _TAGS).split()).replace('_', ' ')}|name| )+|"
    r".*\b(?:id|code|fips|\w*uid)(?: \d)?|id .*|iso \d|edad|idade|alter|s n|serial(?: no| number)?|"
    r"lat\w*|lon|long|longitude|index|row|no|nr|column \d+|unnamed \d+|age(?: years)?|sex|season(?: week)?|horizon|"
    r"(?:case|patient|record) (?:no|number)"
)

# What no line list has a column of.
TALLY = re.compile(
    rf".*\b(?:{'|'.join(_CASES.split())}|counts?|values?|observations?|total\w*|freq|anzahl\w*)\b.*|n|number"
)


def is_count(words: str) -> bool:
    return bool(OUTCOME.search(words) or AMOUNT.search(words))
