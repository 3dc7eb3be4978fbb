-- The store of two jobs with history format 2, as commit f3dcbc7 wrote it in /srv/jobs. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE accuracy (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	series_id TEXT, 
	step INTEGER, 
	metric TEXT NOT NULL, 
	value DOUBLE, 
	points INTEGER NOT NULL
);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'mae',4.3629462149372245,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'mase',1.2437797672872268,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'wape',0.053102673171653014,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'bias',0.053102673171653014,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'skill',0.19755960540613315,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'mae',4.3629462149372245,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'mase',1.2437797672872268,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'wape',0.053102673171653014,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'bias',0.053102673171653014,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'skill',0.19755960540613315,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'mase',1.2437797672872268,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'bias',0.053102673171653014,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'skill',0.19755960540613315,1);
CREATE TABLE actual_checksums (
	job TEXT NOT NULL, 
	time TIMESTAMP NOT NULL, 
	checksum BIGINT NOT NULL, 
	PRIMARY KEY (job, time)
)
 WITHOUT ROWID

;
INSERT INTO "actual_checksums" VALUES('sales','2024-01-01',7057322913754806154);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-02',-8175122285263900329);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-03',8099505151402901104);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-04',-1906317642833155852);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-05',-3330826990009855356);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-06',-1809617596667809044);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-07',1515649441988136175);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-08',3713700581017949899);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-09',4008655573268847642);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-10',1172350899703773314);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-11',0);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-12',3548757174486441934);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-13',8384683607110585607);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-14',-5757591714940191915);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-15',-9205173670435853820);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-16',-4955973910930519002);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-17',2386586552558650805);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-18',2209717826282238762);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-19',685514179366559556);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-20',8293192283018349915);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-21',1218020662175138993);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-22',-8524659784782796203);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-23',6131456758036722718);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-24',94392412255344061);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-25',5830156405390796025);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-26',-8905335221488419699);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-27',-5891064007378859130);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-28',7649374102816789261);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-29',-7743773652369580308);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-30',602430964802721045);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-31',8890831428249558568);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-01',6546013785732556103);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-02',-2150322496554343886);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-03',-2256548949182701620);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-04',-3231997394756722454);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-05',5796987134750956966);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-06',-3364293564357280855);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-07',-5826568531151440408);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-08',2101620632474232493);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-09',288364574189186522);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-10',-5249774968901320070);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-01',-1313403856739197627);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-02',-1908825068346519993);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-03',6415487051590538159);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-04',-5015440340863272246);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-05',4625512453065426586);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-06',-6862680520671508316);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-07',-6830427447291461179);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-08',-4286699170052186851);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-09',3353994993322070553);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-10',-4983059527257945395);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-11',-6309860720436052959);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-12',-907557728278891576);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-13',818086286353937144);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-14',-1775789183775327697);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-15',-7512246062847514468);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-16',5268561045070313610);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-17',-564059088026667768);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-18',8554583435512678013);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-19',-5568373585316275741);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-20',3239499906701368182);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-21',6407780151048075036);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-22',652516038881064968);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-23',5510371745841053275);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-24',6421097930308965389);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-25',-4895724506521944339);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-26',-2047314469703750276);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-27',-6468143565937242791);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-28',2952569104399947876);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-29',-2036652882907605308);
INSERT INTO "actual_checksums" VALUES('tills','2024-01-30',6259687653865698874);
CREATE TABLE actuals (
	job TEXT NOT NULL, 
	series_id TEXT NOT NULL, 
	time TIMESTAMP NOT NULL, 
	value DOUBLE NOT NULL, excluded BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (job, series_id, time)
)
 WITHOUT ROWID

;
INSERT INTO "actuals" VALUES('sales','a','2024-01-01',100.38,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-02',111.33,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-03',116.55,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-04',106.82,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-05',91.88,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-06',86.46,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-07',92.18,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-08',102.84,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-09',109.62,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-10',110.83,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-12',93.62,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-13',78.4,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-14',87.62,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-15',96.26,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-16',109.53,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-17',112.99,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-18',105.56,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-19',94.73,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-20',88.5,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-21',87.89,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-22',104.1,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-23',109.73,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-24',115.68,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-25',109.22,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-26',93.77,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-27',83.15,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-28',85.51,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-29',98.63,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-30',112.39,0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-31',111.6,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-01',105.88,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-02',93.01,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-03',87.0,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-04',88.92,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-05',101.07,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-06',109.77,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-07',114.24,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-08',108.86,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-09',97.97,0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-10',81.6,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-01',644.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-02',1121.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-03',953.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-04',940.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-05',660.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-06',590.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-07',1103.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-08',1109.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-09',942.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-10',952.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-11',870.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-12',912.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-13',711.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-14',793.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-15',1013.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-16',950.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-17',1156.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-18',872.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-19',776.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-20',1044.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-21',960.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-22',1024.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-23',1001.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-24',1004.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-25',961.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-26',881.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-27',944.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-28',805.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-29',782.0,0);
INSERT INTO "actuals" VALUES('tills','a','2024-01-30',911.0,0);
CREATE TABLE calendar_total_quantiles (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	span TEXT NOT NULL, 
	level TEXT NOT NULL, 
	group_id TEXT NOT NULL, 
	first_time TIMESTAMP NOT NULL, 
	quantile DOUBLE NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, span, level, group_id, first_time, quantile)
)
 WITHOUT ROWID

;
CREATE TABLE calendar_totals (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	span TEXT NOT NULL, 
	level TEXT NOT NULL, 
	group_id TEXT NOT NULL, 
	first_time TIMESTAMP NOT NULL, 
	last_time TIMESTAMP NOT NULL, 
	periods INTEGER NOT NULL, 
	actual_to_date DOUBLE NOT NULL, 
	forecast DOUBLE NOT NULL, 
	p10 DOUBLE NOT NULL, 
	p50 DOUBLE NOT NULL, 
	p90 DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, span, level, group_id, first_time)
)
 WITHOUT ROWID

;
CREATE TABLE drift_metrics (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	series_id TEXT, 
	metric TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	threshold DOUBLE NOT NULL, 
	status TEXT NOT NULL
);
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'bias_high',0.0,0.18,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'bias_low',0.050424972345500273,0.18,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'error',0.0,0.18,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10','a','out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10','a','drift_score',1.5210706559741296,4.0,'ok');
INSERT INTO "drift_metrics" VALUES('tills','2024-01-30',NULL,'out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('tills','2024-01-30','a','out_of_range',0.0,0.5,'ok');
CREATE TABLE error_sums (
	job TEXT NOT NULL, 
	target_time TIMESTAMP NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	digest BIGINT NOT NULL, 
	points DOUBLE NOT NULL, 
	error DOUBLE NOT NULL, 
	absolute_error DOUBLE NOT NULL, 
	absolute_actual DOUBLE NOT NULL, 
	covered DOUBLE NOT NULL, 
	compared_error DOUBLE NOT NULL, 
	naive_error DOUBLE NOT NULL, 
	PRIMARY KEY (job, target_time, origin)
)
 WITHOUT ROWID

;
CREATE TABLE feature_importance (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	feature TEXT NOT NULL, 
	importance DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, feature)
)
 WITHOUT ROWID

;
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','attribute shop',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','day_of_month',0.019457790084493977);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','height',0.063401911928619936);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','length',0.039629373209453672);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.04',0.0055796998829099461);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.12',0.0083399674913002698);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.3',0.0086481176116506228);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.6',0.018668023842251792);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_1',0.022378642063303405);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','linear',0.19262882211474594);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','mean_season',0.018262062464112348);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','mean_window',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','median_long',0.020070529638933795);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','median_short',0.019581233747489869);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','noise_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','noise_window',0.006136195649763);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','phase_mean_3',0.066317059973797221);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','phase_median_8',0.034160057266392069);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','phase_spread',0.014894917898797337);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','rate',0.16678951417812865);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_1',0.01115344073551266);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_2',0.013376890604611818);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_moved',0.010333417429257426);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_trend',0.021727182264855809);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','seasonal',0.12770248269396242);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','seasonal_growth',0.030155376730175616);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','seasonality',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','slope_long',0.0049890063235799621);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','slope_short',0.022735848306977259);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','step',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','weekday',0.032882435864923114);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','zero_share_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','attribute shop',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','day_of_month',0.01196075950840571);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','height',0.047658764360466524);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','length',0.021038934549903403);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.04',0.033930785976346488);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.12',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.3',0.013710163713863816);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.6',0.0072599218304637775);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_1',0.020019272094238639);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','linear',0.21904194225412554);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','mean_season',0.027349326935257542);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','mean_window',0.01632369644852549);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','median_long',0.0033301208877094756);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','median_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','noise_recent',0.0034007119672781598);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','noise_window',0.022373397401755455);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','phase_mean_3',0.0096068497100339888);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','phase_median_8',0.015988006634502179);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','phase_spread',0.0078457965403043242);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','rate',0.18165041080767533);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_1',0.017201224055835632);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_2',0.018885900477379838);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_moved',0.052451361781126381);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_trend',0.042357890612507457);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','seasonal',0.021521716069579398);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','seasonal_growth',0.064778843908120554);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','seasonality',0.0035326732702518873);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','slope_long',0.030991175069251541);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','slope_short',0.02076476464184665);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','step',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','weekday',0.065025588493245023);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','zero_share_recent',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','attribute shop',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','day_of_month',0.04161436191214711);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','height',0.13950062226686033);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','lag_5',0.022723461800452927);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','length',0.026332391616962686);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','level_0.04',0.0078657495838438604);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','level_0.12',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','level_0.3',0.012925696109597191);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','level_0.6',0.034015057849941487);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','level_1',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','linear',0.013930168471671582);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','mean_season',0.034865243247081706);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','mean_window',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','median_long',0.032429114497141399);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','median_short',0.0061198096662819761);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','noise_recent',0.082387953186644727);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','noise_window',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','phase_mean_3',0.10448665965051201);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','phase_median_8',0.016359031789889362);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','phase_spread',0.046500709117085384);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','rate',0.00978817130893842);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','season_back_1',0.0064747451393072555);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','season_back_2',0.037092382078067213);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','season_back_moved',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','season_back_trend',0.0042535125926001912);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','seasonal',0.12192520599904899);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','seasonal_growth',0.025113197883190729);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','seasonality',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','slope_long',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','slope_short',0.080030121676401445);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','step',0.0031280947854497722);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','weekday',0.090138537770882266);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('tills','2024-01-30','zero_share_recent',0.0);
CREATE TABLE forecast_components (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	series_id TEXT NOT NULL, 
	target_time TIMESTAMP NOT NULL, 
	component TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, series_id, target_time, component)
)
 WITHOUT ROWID

;
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','level',99.615889602529819);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','other',-0.63969351462587554);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','trend',-0.39984752555626951);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','weekly season',-11.515152977149283);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','level',99.615889602529819);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','other',0.31976678780785051);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','trend',-0.79969505111253902);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','weekly season',0.82957041422271938);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-01-31','level',905.93300921425953);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-01-31','other',-51.795878121106171);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-01-31','trend',-10.448721447044376);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-01-31','weekly season',94.92397283217062);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-02-01','level',905.93300921425953);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-02-01','other',25.895849316263593);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-02-01','trend',-20.897442894088751);
INSERT INTO "forecast_components" VALUES('tills','2024-01-30','a','2024-02-01','weekly season',11.397169798375835);
CREATE TABLE forecast_quantiles (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	series_id TEXT NOT NULL, 
	target_time TIMESTAMP NOT NULL, 
	quantile DOUBLE NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, series_id, target_time, quantile)
)
 WITHOUT ROWID

;
CREATE TABLE forecast_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT forecast_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "forecast_schema_version" VALUES('0005');
CREATE TABLE forecast_total_quantiles (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	level TEXT NOT NULL, 
	group_id TEXT NOT NULL, 
	first_time TIMESTAMP NOT NULL, 
	periods INTEGER NOT NULL, 
	quantile DOUBLE NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, level, group_id, first_time, periods, quantile)
)
 WITHOUT ROWID

;
CREATE TABLE forecast_totals (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	level TEXT NOT NULL, 
	group_id TEXT NOT NULL, 
	first_time TIMESTAMP NOT NULL, 
	periods INTEGER NOT NULL, 
	last_time TIMESTAMP NOT NULL, 
	forecast DOUBLE NOT NULL, 
	p10 DOUBLE NOT NULL, 
	p50 DOUBLE NOT NULL, 
	p90 DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, level, group_id, first_time, periods)
)
 WITHOUT ROWID

;
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-10',1,'2024-02-10',85.93317813080688,81.290591321289767,85.881519930827423,90.642137370921574);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-10',2,'2024-02-11',174.40719249336087,167.40319356574111,174.34948633116153,181.48533218438743);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-11',1,'2024-02-11',88.474014362553987,84.207263046442634,88.43170370933727,92.795127249941672);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','series','a','2024-02-10',2,'2024-02-11',174.40719249336087,167.40319356574111,174.34948633116153,181.48533218438743);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-11',1,'2024-02-11',87.061195585198391,82.212483924489675,87.005552235884906,91.981400263283916);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-11',2,'2024-02-12',187.02672733864625,179.70975917416956,186.96801511460433,194.41912870482005);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-12',1,'2024-02-12',99.965531753447849,95.507050192756836,99.924685317411516,104.47649320691391);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','series','a','2024-02-11',2,'2024-02-12',187.02672733864625,179.70975917416956,186.96801511460433,194.41912870482005);
INSERT INTO "forecast_totals" VALUES('tills','2024-01-30','all','all','2024-01-31',1,'2024-01-31',938.61238247827964,801.43050961125039,934.36588274081021,1081.2528081651619);
INSERT INTO "forecast_totals" VALUES('tills','2024-01-30','all','all','2024-01-31',2,'2024-02-01',1860.9409679130899,1649.153673753701,1855.8881652007729,2079.221888699125);
INSERT INTO "forecast_totals" VALUES('tills','2024-01-30','all','all','2024-02-01',1,'2024-02-01',922.32858543481018,790.9183180951693,918.36782307631108,1058.8299754810255);
INSERT INTO "forecast_totals" VALUES('tills','2024-01-30','series','a','2024-01-31',2,'2024-02-01',1860.9409679130899,1649.153673753701,1855.8881652007729,2079.221888699125);
CREATE TABLE forecasts (
	job TEXT NOT NULL, 
	series_id TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	target_time TIMESTAMP NOT NULL, 
	step INTEGER NOT NULL, 
	forecast DOUBLE NOT NULL, 
	p10 DOUBLE NOT NULL, 
	p50 DOUBLE NOT NULL, 
	p90 DOUBLE NOT NULL, 
	method TEXT NOT NULL, 
	target_date DATE NOT NULL, 
	target_local TIMESTAMP, 
	PRIMARY KEY (job, origin, target_time, series_id)
)
 WITHOUT ROWID

;
INSERT INTO "forecasts" VALUES('sales','a','2024-02-09','2024-02-10',1,85.93317813080688,81.787264871132351,85.962946214937219,89.088658468884418,'forest','2024-02-10',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-09','2024-02-11',2,88.474014362553987,84.437419453801951,88.356666545534011,91.346492394262441,'forest','2024-02-11',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-10','2024-02-11',1,87.061195585198391,82.836321360639786,87.025286553791943,90.532305685465801,'forest','2024-02-11',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-10','2024-02-12',2,99.965531753447849,95.162359672521305,99.843816978680337,102.79616310178012,'forest','2024-02-12',NULL);
INSERT INTO "forecasts" VALUES('tills','a','2024-01-30','2024-01-31',1,938.61238247827964,791.06593695577203,941.05528497488672,1063.1608610696453,'forest','2024-01-31',NULL);
INSERT INTO "forecasts" VALUES('tills','a','2024-01-30','2024-02-01',2,922.32858543481018,779.25891558433648,920.06893735145388,1031.367939626072,'forest','2024-02-01',NULL);
CREATE TABLE jobs (
	job TEXT NOT NULL, 
	latest_origin TIMESTAMP, 
	pinned_origin TIMESTAMP, 
	history JSON, 
	history_version INTEGER NOT NULL, 
	PRIMARY KEY (job)
)
 WITHOUT ROWID

;
INSERT INTO "jobs" VALUES('sales','2024-02-10',NULL,'{"format": 2, "version": 2, "accepted_at": "2027-01-08T12:55:11", "note": "sales.csv", "changes": {"added": 1, "corrected": 0, "deleted": 0}, "actuals": 41, "job_file": "/srv/jobs/sales.yaml", "source": "/srv/jobs/sales*.csv", "shape": {"columns": {"time": ["date"], "target": "units", "series": ["shop"], "known_future": [], "past": [], "static": [], "known_at": null, "available": null}, "weeks_dated_by": "start", "timezone": "UTC", "expand": null, "layout": "long", "aggregate": null}, "frequency": "D", "anchor": "2024-02-09 00:00:00", "feeds": [{"conventions": {"date_order": null, "decimal": ".", "number_after_year": null, "week_numbers": null, "slots": [86400, 0], "rounded": false, "is_text": {}}, "versions": {"sales.csv": ["371cf6a0b011abeaece04088f443b5d871614212ec4b3edb000286ea9669af1a", 897863185]}, "lineages": {"sales.csv": "sales.csv (1)"}, "spans": {"sales.csv (1)": ["2024-01-28T00:00:00", "2024-02-10T00:00:00"]}, "merged": {}, "unterminated": [], "itemised": false, "read_with": "38d004c7996d", "parts": [{"rows": "parts/00000001-0aee03589181.parquet", "states": null, "first_id": 0, "size": 40, "level": 0, "span": ["2024-01-01T00:00:00", "2024-02-09T00:00:00"]}, {"rows": "parts/00000002-478926197baa.parquet", "states": "parts/00000002-478926197baa.states.parquet", "first_id": 40, "size": 28, "level": 0, "span": ["2024-01-01T00:00:00", "2024-02-10T00:00:00"]}], "next_id": 41}], "since": "", "accepted": "2024-02-10 00:00:00", "checked": "2024-02-10 00:00:00", "unit_changes": {}}',2);
INSERT INTO "jobs" VALUES('tills','2024-01-30',NULL,'{"format": 2, "version": 1, "accepted_at": "2027-01-08T12:55:12", "note": "tills_kiosk.csv, tills_main.csv", "changes": {"added": 240}, "actuals": 240, "job_file": "/srv/jobs/tills.yaml", "source": "/srv/jobs/tills*.csv", "shape": {"columns": {"time": ["date"], "target": "units", "series": ["shop"], "known_future": [], "past": [], "static": [], "known_at": null, "available": null}, "weeks_dated_by": "start", "timezone": "UTC", "expand": null, "layout": "long", "aggregate": "sum"}, "frequency": "D", "anchor": "2024-01-30 00:00:00", "feeds": [{"conventions": {"date_order": null, "decimal": null, "number_after_year": null, "week_numbers": null, "slots": [86400, 0], "rounded": false, "is_text": {}}, "versions": {"tills_kiosk.csv": ["eccccc328cf460cc88c6e2a418e174c7e1751e2b2ce73b84ffcce9b3da0be91e", 3649483897], "tills_main.csv": ["b656d63c7f4ceaa0344a82b05f1af4c0157c8780b801043eb8bb9a710674e12b", 2427652781]}, "lineages": {"tills_kiosk.csv": "tills_kiosk.csv (1)", "tills_main.csv": "tills_main.csv (1)"}, "spans": {"tills_kiosk.csv (1)": ["2024-01-01T00:00:00", "2024-01-30T00:00:00"], "tills_main.csv (1)": ["2024-01-01T00:00:00", "2024-01-30T00:00:00"]}, "merged": {}, "unterminated": [], "itemised": true, "read_with": "38d004c7996d", "parts": [{"rows": "parts/00000001-788bc3ce4522.parquet", "states": null, "first_id": 0, "size": 270, "level": 0, "span": ["2024-01-01T00:00:00", "2024-01-30T00:00:00"]}], "next_id": 270}], "since": "", "accepted": "2024-01-30 00:00:00", "checked": "2024-01-30 00:00:00", "unit_changes": {}}',1);
CREATE TABLE members (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	member TEXT NOT NULL, 
	weight DOUBLE NOT NULL, 
	mean_weight DOUBLE NOT NULL, 
	loss DOUBLE, 
	PRIMARY KEY (job, origin, member)
)
 WITHOUT ROWID

;
CREATE TABLE override_sheets (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (job, origin)
)
 WITHOUT ROWID

;
CREATE TABLE overrides (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	target_time TIMESTAMP NOT NULL, 
	series_id TEXT NOT NULL, 
	final DOUBLE NOT NULL, 
	override TEXT NOT NULL, 
	who TEXT, 
	why TEXT, 
	PRIMARY KEY (job, origin, target_time, series_id)
)
 WITHOUT ROWID

;
CREATE TABLE reference_forecasts (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	reference TEXT NOT NULL, 
	target_time TIMESTAMP NOT NULL, 
	series_id TEXT NOT NULL, 
	forecast DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, reference, target_time, series_id)
)
 WITHOUT ROWID

;
CREATE TABLE runs (
	run_id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	origin TIMESTAMP, 
	status TEXT NOT NULL, 
	decision TEXT, 
	reason TEXT, 
	failed_step TEXT, 
	drift TEXT, 
	series INTEGER, 
	params JSON, 
	incumbent_loss DOUBLE, 
	challenger_loss DOUBLE, 
	started_at TIMESTAMP NOT NULL, 
	finished_at TIMESTAMP, 
	timings JSON, 
	versions JSON, 
	airflow_run_id TEXT, 
	state JSON, 
	PRIMARY KEY (run_id)
)
 WITHOUT ROWID

;
INSERT INTO "runs" VALUES('20270108T125508558376-d82a2d','sales','2024-02-09','published','reuse','A search was forbidden, so the default params are used.',NULL,'ok',1,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',NULL,NULL,'2027-01-08 12:55:08','2027-01-08 12:55:11','{"ingest": 0.293, "validate": 1.938, "measure_drift": 0.044, "build_features": 0.054, "decide": 0.003, "reuse_params": 0.0, "retrain": 0.137}','{"forecasting-lib": "0.2.0", "numpy": "2.5.5", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}, "blend": {"forest": 0.0550682261208577, "level_forest": 0.10380116959064327, "network": 0.20050682261208577, "level_network": 0.2507602339181286, "smoothing": 0.29239766081871343, "seasonal_naive": 0.09746588693957114}, "mean_blend": {"forest": 0.0550682261208577, "level_forest": 0.10380116959064327, "network": 0.20050682261208577, "level_network": 0.2507602339181286, "smoothing": 0.29239766081871343, "seasonal_naive": 0.09746588693957114}, "stretch": {"0.1": [1.0], "0.9": [1.0]}, "mean_shift": 0.0, "correlation": {}, "expected": {"error": null, "z": [1.0, 0.8, 0.6]}, "losses": {}}, "searched": null, "drift_search": null, "watch": {"alerting": [], "shift": null, "missing_since": null, "missing_side": 0}, "fingerprint": "bdbad32ca7cc0274", "shards": 1, "history_version": 1, "worst": []}');
INSERT INTO "runs" VALUES('20270108T125511118507-8c5dd7','sales','2024-02-10','published','reuse','A search was forbidden.',NULL,'ok',1,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',NULL,NULL,'2027-01-08 12:55:11','2027-01-08 12:55:11','{"ingest": 0.073, "validate": 0.13, "measure_drift": 0.104, "build_features": 0.005, "decide": 0.003, "reuse_params": 0.0, "retrain": 0.08}','{"forecasting-lib": "0.2.0", "numpy": "2.5.5", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}, "blend": {"forest": 0.0550682261208577, "level_forest": 0.10380116959064327, "network": 0.20050682261208577, "level_network": 0.2507602339181286, "smoothing": 0.29239766081871343, "seasonal_naive": 0.09746588693957114}, "mean_blend": {"forest": 0.0550682261208577, "level_forest": 0.10380116959064327, "network": 0.20050682261208577, "level_network": 0.2507602339181286, "smoothing": 0.29239766081871343, "seasonal_naive": 0.09746588693957114}, "stretch": {"0.1": [1.0273678027634894], "0.9": [0.997004495503373]}, "mean_shift": 0.0, "correlation": {}, "expected": {"error": null, "z": [1.0, 0.8, 0.6]}, "losses": {}}, "searched": null, "drift_search": null, "watch": {"alerting": [], "shift": null, "missing_since": null, "missing_side": 0}, "fingerprint": "5399295a9b0fbddb", "shards": 1, "history_version": 2, "worst": [{"series_id": "a", "score": -1.5210706559741296, "drifting": false}]}');
INSERT INTO "runs" VALUES('20270108T125511673320-9d733e','tills','2024-01-30','published','reuse','A search was forbidden, so the default params are used.',NULL,'ok',1,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',NULL,NULL,'2027-01-08 12:55:11','2027-01-08 12:55:13','{"ingest": 0.734, "validate": 0.33, "measure_drift": 0.045, "build_features": 0.006, "decide": 0.003, "reuse_params": 0.0, "retrain": 0.101}','{"forecasting-lib": "0.2.0", "numpy": "2.5.5", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}, "blend": {"forest": 0.05392156862745099, "level_forest": 0.10294117647058824, "network": 0.2003921568627451, "level_network": 0.25058823529411767, "smoothing": 0.29411764705882354, "seasonal_naive": 0.09803921568627452}, "mean_blend": {"forest": 0.05392156862745099, "level_forest": 0.10294117647058824, "network": 0.2003921568627451, "level_network": 0.25058823529411767, "smoothing": 0.29411764705882354, "seasonal_naive": 0.09803921568627452}, "stretch": {"0.1": [1.0], "0.9": [1.0]}, "mean_shift": 0.0, "correlation": {}, "expected": {"error": null, "z": [1.0, 0.8, 0.6]}, "losses": {}}, "searched": null, "drift_search": null, "watch": {"alerting": [], "shift": null, "missing_since": null, "missing_side": 0}, "fingerprint": "3e6cb42c1fd948f3", "shards": 1, "history_version": 1, "worst": []}');
CREATE TABLE search_trials (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	stage TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	iteration INTEGER NOT NULL, 
	params JSON NOT NULL, 
	loss DOUBLE, 
	PRIMARY KEY (job, origin, stage, number)
)
 WITHOUT ROWID

;
CREATE TABLE series (
	job TEXT NOT NULL, 
	series_id TEXT NOT NULL, 
	key_1 TEXT, 
	key_2 TEXT, 
	key_3 TEXT, 
	key_4 TEXT, 
	attributes JSON NOT NULL, 
	state TEXT NOT NULL, 
	first_time TIMESTAMP NOT NULL, 
	last_time TIMESTAMP NOT NULL, 
	PRIMARY KEY (job, series_id)
)
 WITHOUT ROWID

;
INSERT INTO "series" VALUES('sales','a','a',NULL,NULL,NULL,'{"shop": "a"}','active','2024-01-01','2024-02-10');
INSERT INTO "series" VALUES('tills','a','a',NULL,NULL,NULL,'{"shop": "a"}','active','2024-01-01','2024-01-30');
ANALYZE "sqlite_master";
INSERT INTO "sqlite_stat1" VALUES('forecasts','forecasts','10000000 5000000 30000 1000 1');
INSERT INTO "sqlite_stat1" VALUES('actuals','actuals','2000000 1000000 1000 1');
INSERT INTO "sqlite_stat1" VALUES('jobs','jobs','2 1');
CREATE TABLE validation_results (
	job TEXT NOT NULL, 
	origin TIMESTAMP, 
	run_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	check_name TEXT NOT NULL, 
	severity TEXT NOT NULL, 
	passed BOOLEAN NOT NULL, 
	failures INTEGER NOT NULL, 
	message TEXT NOT NULL, 
	examples JSON NOT NULL, 
	PRIMARY KEY (run_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',3,'history_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',4,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',5,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',6,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',7,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',8,'no_value_codes','warning',0,1,'Far outside the other values, and taken to mean ''no value'': 9999 in ''units''. List a code in source.missing_marks to confirm that, or in source.real_values if it is a real value.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',9,'renamed_series','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',10,'off_grid','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270108T125508558376-d82a2d',11,'actuals added','info',1,40,'40 actuals added.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',3,'history_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',4,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',5,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',6,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',7,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',8,'no_value_codes','warning',0,1,'Far outside the other values, and taken to mean ''no value'': 9999 in ''units''. List a code in source.missing_marks to confirm that, or in source.real_values if it is a real value.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',9,'renamed_series','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',10,'off_grid','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',11,'actuals added','info',1,1,'1 actuals added.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270108T125511118507-8c5dd7',12,'forecast_jump','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',3,'history_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',4,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',5,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',6,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',7,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',8,'no_value_codes','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',9,'renamed_series','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',10,'off_grid','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('tills','2024-01-30','20270108T125511673320-9d733e',11,'actuals added','info',1,240,'240 actuals added.','[]');
CREATE INDEX runs_by_origin ON runs (job, origin);
CREATE INDEX runs_by_start ON runs (job, run_id);
CREATE UNIQUE INDEX runs_published_once ON runs (job, origin) WHERE status = 'published';
CREATE UNIQUE INDEX accuracy_key ON accuracy (job, origin, coalesce(series_id, ''), metric, coalesce(step, 0));
CREATE INDEX accuracy_by_series ON accuracy (job, series_id, origin);
CREATE UNIQUE INDEX drift_metrics_key ON drift_metrics (job, origin, coalesce(series_id, ''), metric);
CREATE INDEX drift_metrics_by_series ON drift_metrics (job, series_id, origin);
CREATE VIEW forecasts_latest AS SELECT f.* FROM jobs j CROSS JOIN forecasts f WHERE f.job = j.job AND f.origin = j.latest_origin;
CREATE VIEW timeline AS SELECT a.job, a.series_id, a.time, a.value AS actual, f.origin, f.step, f.forecast, f.p10, f.p50, f.p90
        FROM actuals a LEFT JOIN forecasts f ON a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time AND f.origin = (
            SELECT max(r.origin) FROM runs r WHERE r.job = a.job AND r.status = 'published' AND r.origin < a.time)
        UNION ALL
        SELECT f.job, f.series_id, f.target_time, NULL, f.origin, f.step, f.forecast, f.p10, f.p50, f.p90
        FROM (SELECT job, origin, lead(origin, 1, '9999-12-31') OVER (PARTITION BY job ORDER BY origin) AS next_origin
            FROM runs WHERE status = 'published') r CROSS JOIN forecasts f
        WHERE f.job = r.job AND f.origin = r.origin AND f.target_time <= r.next_origin
            AND NOT EXISTS (SELECT 1 FROM actuals a WHERE a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time);
CREATE VIEW forecast_vs_actual AS
    SELECT f.*, a.value AS actual, abs(a.value) AS absolute_actual, f.forecast - a.value AS error,
        abs(f.forecast - a.value) AS absolute_error,
        (f.forecast - a.value) * (f.forecast - a.value) AS squared_error,
        CASE WHEN a.value BETWEEN f.p10 AND f.p90 THEN 1 ELSE 0 END AS covered
    FROM forecasts f JOIN actuals a ON a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time
    WHERE NOT a.excluded;
CREATE VIEW forecasts_final AS SELECT f.*, coalesce(o.final, f.forecast) AS final, o.who, o.why
        FROM forecasts_latest f LEFT JOIN overrides o ON o.job = f.job AND o.origin = f.origin AND o.target_time = f.target_time AND o.series_id = f.series_id;
CREATE VIEW override_results AS SELECT o.job, o.override, o.who, o.why, min(o.origin) AS first_origin, count(*) AS points,
            sum(f.absolute_error) AS forecast_error, sum(abs(o.final - f.actual)) AS final_error,
            CASE WHEN sum(abs(o.final - f.actual)) < sum(f.absolute_error) THEN 1 ELSE 0 END AS helped
        FROM overrides o CROSS JOIN forecast_vs_actual f WHERE o.job = f.job AND o.origin = f.origin AND o.target_time = f.target_time AND o.series_id = f.series_id
        GROUP BY o.job, o.override, o.who, o.why;
CREATE VIEW forecast_vs_reference AS SELECT r.job, r.reference, r.series_id, r.origin, r.target_time, f.step, f.actual, f.absolute_actual,
            f.forecast, f.error, f.absolute_error, r.forecast AS reference_forecast,
            r.forecast - f.actual AS reference_error, abs(r.forecast - f.actual) AS reference_absolute_error
        FROM reference_forecasts r CROSS JOIN forecast_vs_actual f
        WHERE r.job = f.job AND r.origin = f.origin AND r.target_time = f.target_time AND r.series_id = f.series_id AND NOT (f.method = 'closed' AND f.actual = 0);
COMMIT;
