-- Puts markup, quotes, control characters and a byte that is no UTF-8 wherever users' text goes.
CREATE TEMP VIEW odd AS
SELECT '</script><!--<script><b>"''&lt;\' || char(10, 27, 8238) || CAST(x'e9' AS TEXT) || '"' AS odd;

UPDATE recording SET command = odd, selection = odd FROM odd;
UPDATE kernels SET name = odd, short_name = odd FROM odd;
UPDATE frames SET function = odd, file = odd, source = odd FROM odd WHERE source IS NOT NULL;
UPDATE excerpts SET file = odd, source = odd FROM odd;
UPDATE examples SET variable = odd FROM odd;
UPDATE verdicts SET why = odd, fix = odd, trial = odd FROM odd;
INSERT INTO problems SELECT odd FROM odd;
