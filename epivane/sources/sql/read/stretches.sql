-- Each run of days at one level, with the level on the day before. Unknown days are in none.
WITH changes AS (
    SELECT region, province, signal, date, value, lag(value) OVER series AS before
    FROM published WHERE region IN $countries
    WINDOW series AS (PARTITION BY region, province, signal ORDER BY date)
    QUALIFY value IS DISTINCT FROM before
)
SELECT region AS country, province, signal AS measure, date AS first,
    coalesce(lead(date) OVER series - 1, (SELECT max(date) FROM published)) AS last, value AS level, before
FROM changes
WINDOW series AS (PARTITION BY region, province, signal ORDER BY date)
QUALIFY value IS NOT NULL
ORDER BY ALL
