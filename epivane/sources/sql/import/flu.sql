INSERT INTO published
    SELECT location_name, '', date, 'admissions', nullif(value, 'NA')
    FROM file('target-hospital-admissions.csv');

INSERT INTO places BY NAME
    SELECT location_name AS region, location AS code, population, location = 'US' AS is_total,
        [location, abbreviation] AS aliases
    FROM file('locations.csv');
