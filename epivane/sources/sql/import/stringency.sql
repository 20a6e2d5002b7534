-- A region is a country's three-letter code. Cities are left out.
INSERT INTO published
    SELECT CountryCode, coalesce(RegionName, ''), strptime(day, '%d%b%Y'), 'stringency', level
    FROM (FROM file('OxCGRT_timeseries_StringencyIndex_v1.csv') WHERE Jurisdiction <> 'CITY_TOTAL')
    UNPIVOT INCLUDE NULLS (level FOR day IN (COLUMNS('^\d\d[A-Za-z]{3}\d{4}$')));

INSERT INTO places BY NAME
    SELECT CountryCode AS region, [CountryName] AS aliases
    FROM file('OxCGRT_timeseries_StringencyIndex_v1.csv')
    WHERE Jurisdiction = 'NAT_TOTAL';
