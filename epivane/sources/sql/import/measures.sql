-- A region is a country's three-letter code, and a signal is the tracker's code for a measure, such as c1.
CREATE TEMP VIEW countries AS
    SELECT parse_filename(filename)[:2] AS signal, * EXCLUDE filename
    FROM read_csv(
        getvariable('folder') || '/*.csv',
        header = true, all_varchar = true, delim = ',', quote = '"', escape = '"', skip = 0,
        nullstr = ['NA', ''], filename = true
    );

INSERT INTO published
    SELECT country_code, '', strptime(day, '%d%b%Y'), signal, level
    FROM countries UNPIVOT INCLUDE NULLS (level FOR day IN (COLUMNS('^\d\d[A-Za-z]{3}\d{4}$')));

INSERT INTO places BY NAME
    SELECT country_code AS region, [any_value(country_name)] AS aliases FROM file('c1_school_closing.csv') GROUP BY ALL;
