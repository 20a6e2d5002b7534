-- A file at a time, and never as a table: its 1,100 columns would take 200 MB.
CREATE TEMP MACRO totals(signal, name) AS TABLE
    SELECT "Country/Region", coalesce("Province/State", ''), strptime(day, '%m/%d/%y'), signal, total
    FROM (FROM file(name)) UNPIVOT (total FOR day IN (COLUMNS('^\d+/\d+/\d+$')));

INSERT INTO published FROM totals('cases', 'time_series_covid19_confirmed_global.csv');
INSERT INTO published FROM totals('deaths', 'time_series_covid19_deaths_global.csv');
INSERT INTO published FROM totals('recovered', 'time_series_covid19_recovered_global.csv');

CREATE TEMP TABLE listed AS
    SELECT "Country/Region", "Province/State" FROM file('time_series_covid19_confirmed_global.csv');
CREATE TEMP TABLE lookup AS FROM file('UID_ISO_FIPS_LookUp_Table.csv') WHERE Admin2 IS NULL;

-- Ships, Olympic Games and Antarctica have no population, which is how they are left out.
-- A territory has an ISO code of its own and, except in China, is not in its country's population.
INSERT INTO places BY NAME
    WITH parts AS (
        SELECT "Country/Region" AS region, count("Province/State") AS provinces,
               bool_or("Province/State" IS NULL) AS has_own_row
        FROM listed GROUP BY ALL
    )
    SELECT region, lpad(nation.code3, 3, '0') AS code, [nation.iso2, nation.iso3] AS aliases,
        nation.Population::DOUBLE + (
            SELECT coalesce(sum(part.Population::DOUBLE), 0)
            FROM lookup part JOIN listed ON listed."Province/State" = part.Province_State
            WHERE has_own_row AND part.Country_Region = region AND part.code3 <> nation.code3
        ) AS population,
        CASE WHEN NOT has_own_row THEN format('The sum of {} provincial rows.', provinces)
             WHEN provinces > 0 THEN format('The national row plus {} territories.', provinces) END AS note
    FROM parts JOIN lookup nation ON nation.Country_Region = region AND nation.Province_State IS NULL
    WHERE nation.Population IS NOT NULL;

UPDATE places SET aliases = aliases || others FROM (
    VALUES ('US', ['United States']), ('United Kingdom', ['UK']), ('Korea, South', ['South Korea']),
           ('Korea, North', ['North Korea']), ('Czechia', ['Czech Republic']), ('Taiwan*', ['Taiwan']),
           ('Burma', ['Myanmar']), ('Turkey', ['Türkiye']), ('Cote d''Ivoire', ['Côte d''Ivoire', 'Ivory Coast']),
           ('Congo (Kinshasa)', ['DRC', 'Democratic Republic of the Congo']), ('Holy See', ['Vatican']),
           ('West Bank and Gaza', ['Palestine']), ('Cabo Verde', ['Cape Verde'])
) AS everyday (name, others) WHERE region = name;

INSERT INTO places BY NAME
    SELECT 'World' AS region, sum(population) AS population, true AS is_total,
        'The sum of all rows, ships and Olympic Games included. Recoveries count only where reported.' AS note
    FROM places;
