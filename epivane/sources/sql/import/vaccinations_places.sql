UPDATE places SET aliases = ['New York State'] WHERE region = 'New York';

INSERT INTO places BY NAME
    SELECT region, Population AS population, country = 'US' AS is_total, [country] AS aliases
    FROM lookup JOIN (
        VALUES ('United States', 'US'), ('Federated States of Micronesia', 'Micronesia'),
               ('Marshall Islands', 'Marshall Islands'), ('Republic of Palau', 'Palau')
    ) AS nations (region, country) ON Combined_Key = country;
