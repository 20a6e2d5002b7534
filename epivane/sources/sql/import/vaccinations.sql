INSERT INTO published
    SELECT replace(location, 'New York State', 'New York'), '', date, 'vaccinations', total_vaccinations
    FROM file('us_state_vaccinations.csv');
