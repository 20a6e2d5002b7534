-- A total of 0 recoveries means unreported, and territories alone do not stand for their country.
WITH countries AS (
    SELECT region, date, signal,
        CASE WHEN signal <> 'recovered' OR coalesce(sum(value) FILTER (province = ''), sum(value)) > 0
             THEN sum(value) END AS value
    FROM published GROUP BY region, date, signal
),
-- A country that stops reporting keeps its last total, so that the world's does not fall.
carried AS (
    SELECT *, last_value(value IGNORE NULLS) OVER (PARTITION BY region ORDER BY date) AS last_total
    FROM countries WHERE signal = 'recovered'
)
FROM countries
UNION ALL SELECT 'World', date, signal, sum(value) FROM countries WHERE signal <> 'recovered' GROUP BY ALL
UNION ALL SELECT 'World', date, signal, sum(last_total) FROM carried GROUP BY ALL HAVING count(value) > 0
