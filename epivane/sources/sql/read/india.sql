-- The publisher's rows are corrupt from June 2022.
WITH sound AS (FROM earlier WHERE date <= '2022-05-31')
FROM sound
UNION ALL
SELECT region, date, 'active', sum(if(signal = 'cases', value, -value))
FROM sound GROUP BY region, date HAVING count(value) = 3
