-- A store as schema 0004 left it. Never edit it: it stands for users' databases.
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
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'mae',3.45418335257855346753e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'mase',1.01813813600061409125e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'wape',0.0437216738182548,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'bias',0.0437216738182548,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'skill',3.60336416189157460188e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'mae',3.45418335257855346753e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'mase',1.01813813600061409125e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'wape',0.0437216738182548,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'bias',0.0437216738182548,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'skill',3.60336416189157460188e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'mase',1.01813813600061409125e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'bias',0.0437216738182548,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'skill',3.60336416189157460188e-01,1);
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
INSERT INTO "actual_checksums" VALUES('sales','2024-01-11',4169238690661769616);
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
INSERT INTO "actuals" VALUES('sales','a','2024-01-11',104.64,0);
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
CREATE TABLE drift_metrics (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	series_id TEXT, 
	metric TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	threshold DOUBLE NOT NULL, 
	status TEXT NOT NULL
);
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'bias_high',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'bias_low',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'error',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'out_of_bag_gap',1.01976199947090329089e+00,0.5,'warn');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'bias_high',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'bias_low',2.10986379789917632976e+00,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'error',2.26028194311979913067e+00,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'outside_band',1.0,0.55,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'error_over_naive',6.39663583810842539811e-01,1.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'out_of_bag_gap',1.01952285697098954386e+00,0.5,'warn');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10','a','out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10','a','drift_score',2.77620814271898908032e+00,4.0,'ok');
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
 WITHOUT ROWID;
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
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','day_of_month',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','day_of_year',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','height',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','length',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.04',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.12',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.3',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_0.6',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','level_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','linear',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','mean_season',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','mean_window',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','median_long',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','median_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','noise_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','noise_window',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','phase_mean_3',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','phase_median_8',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','phase_spread',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','rate',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_2',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_moved',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','season_back_trend',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','seasonal',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','seasonal_growth',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','seasonality',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','slope_long',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','slope_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','step',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','weekday',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-09','zero_share_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','attribute shop',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','day_of_month',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','day_of_year',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','height',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','length',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.04',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.12',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.3',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_0.6',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','level_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','linear',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','mean_season',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','mean_window',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','median_long',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','median_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','noise_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','noise_window',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','phase_mean_3',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','phase_median_8',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','phase_spread',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','rate',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_2',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_moved',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','season_back_trend',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','seasonal',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','seasonal_growth',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','seasonality',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','slope_long',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','slope_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','step',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','weekday',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-10','zero_share_recent',0.0);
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
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-09','a','2024-02-10',0.95,8.74998513087760585414e+01);
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-09','a','2024-02-11',0.95,9.21125693418752717906e+01);
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-10','a','2024-02-11',0.95,8.93006417418885121116e+01);
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-10','a','2024-02-12',0.95,1.03906902074095953026e+02);
CREATE TABLE forecast_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT forecast_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "forecast_schema_version" VALUES('0004');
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
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','all','all','2024-02-10',1,0.95,8.78919962575065483179e+01);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','all','all','2024-02-10',2,0.95,1.8048044002271680597e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','all','all','2024-02-11',1,0.95,9.08452434394452836875e+01);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','series','a','2024-02-10',2,0.95,1.8048044002271680597e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','all','all','2024-02-11',1,0.95,9.0182422099457568267e+01);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','all','all','2024-02-11',2,0.95,1.95269956991630550639e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','all','all','2024-02-12',1,0.95,1.03198208436886929462e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','series','a','2024-02-11',2,0.95,1.95269956991630550639e+02);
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
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-10',1,'2024-02-10',8.51676885835695856013e+01,8.30660129034125844799e+01,8.51570933606534197224e+01,8.72829766599289342838e+01);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-10',2,'2024-02-11',1.73237311216173452523e+02,1.6766638328345055697e+02,1.73200637800241565855e+02,1.78855356431378481824e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-11',1,'2024-02-11',8.80696226326038811293e+01,8.59280510558880763517e+01,8.80589848697608346128e+01,9.02248612537106851015e+01);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','series','a','2024-02-10',2,'2024-02-11',1.73237311216173452523e+02,1.6766638328345055697e+02,1.73200637800241565855e+02,1.78855356431378481824e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-11',1,'2024-02-11',8.73014680114040402241e+01,8.50796382292184318919e+01,8.72899136884365418626e+01,8.953814242384891031e+01);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-11',2,'2024-02-12',1.87430172931802673016e+02,1.81400369824771701132e+02,1.87390462369465467416e+02,1.93510995388225609309e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-12',1,'2024-02-12',1.00128704920398632789e+02,97.7597570709938,1.00117258058913648709e+02,1.02512359306251525485e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','series','a','2024-02-11',2,'2024-02-12',1.87430172931802673016e+02,1.81400369824771701132e+02,1.87390462369465467416e+02,1.93510995388225609309e+02);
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
INSERT INTO "forecasts" VALUES('sales','a','2024-02-09','2024-02-10',1,8.51676885835695856013e+01,8.34283291990640094547e+01,8.50541833525785477814e+01,8.67220252656468773046e+01,'forest','2024-02-10',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-09','2024-02-11',2,8.80696226326038811293e+01,8.6300685435816646418e+01,8.79541571317937354024e+01,9.08098938410161196123e+01,'forest','2024-02-11',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-10','2024-02-11',1,8.73014680114040402241e+01,8.53780188921053735402e+01,8.70366031634296319872e+01,8.88114117764513792945e+01,'forest','2024-02-11',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-10','2024-02-12',2,1.00128704920398632789e+02,9.81140493528870791771e+01,9.98439131515213205113e+01,1.03053352326298664821e+02,'forest','2024-02-12',NULL);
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
INSERT INTO "jobs" VALUES('sales','2024-02-10',NULL,'{"shape": {"columns": {"time": ["date"], "target": "units", "series": ["shop"], "known_future": [], "past": [], "static": [], "known_at": null}, "weeks_dated_by": "start", "timezone": "UTC", "expand": null, "layout": "long", "aggregate": null, "future_source": false}, "frequency": "D", "anchor": "2024-02-10 00:00:00", "feeds": [{"conventions": {"date_order": null, "decimal": ".", "is_text": {}}, "versions": {"sales.csv": ["85c530dfdd29d0f165892ed23b8373be0abedf59d0824d3f853fcba62c89e17a", 2714674427]}, "file": "20270103T040352523804-c751834e.parquet"}], "accepted": "2024-02-10 00:00:00", "checked": "2024-02-10 00:00:00"}',2);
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
INSERT INTO "members" VALUES('sales','2024-02-09','forest',0.8,0.0,0.56);
INSERT INTO "members" VALUES('sales','2024-02-09','linear',0.2,1.0,0.61);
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
INSERT INTO "runs" VALUES('20270103T040351952037-8cacc7','sales','2024-02-09','published','search','There are no searched params from an earlier origin. The search''s winner replaced the default params on the latest dates (0.5515 against 0.6662).',NULL,'warn',1,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',0.666203194185969,5.51479669459581600676e-01,'2027-01-03 04:03:52','2027-01-03 04:04:05','{"ingest": 0.601, "validate": 5.396, "measure_drift": 0.007, "build_features": 0.763, "decide": 0.006, "coarse_search": 5.024, "fine_search": 1.534, "retrain": 0.005}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, "blend": {"forest": 0.8, "linear": 0.2}, "mean_blend": {"linear": 1.0}, "stretch": {"0.1": [0.4144199208313829, 0.4144199208313829], "0.9": [0.627314728797689, 1.0529285826023729], "0.95": [0.5720230430030016, 0.9521545441156894]}, "correlation": {"series over 2": 0.04155874637552259, "all over 2": 0.04155874637552259, "all over each": -0.6864476657638929}, "expected": {"error": 0.6946288595117347, "z": [0.8927105246842053, 0.6901923744716887, 0.6061463938385445]}}, "searched": {"origin": "2024-02-09T00:00:00", "signature": "be32fb3e", "actuals": 40, "series": 1, "size": 100.47825, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}]}, "drift_search": null, "watch": {"sums": {"bias_high": 0.0, "bias_low": 0.0, "error": 0.0}, "trail": [], "alerting": []}, "fingerprint": "9c8040c909c06a18", "worst": []}');
INSERT INTO "runs" VALUES('20270103T040405330924-a1692a','sales','2024-02-10','published','reuse','No drift alert, and the last search was 1 day ago (the limit is 30).',NULL,'warn',1,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',NULL,NULL,'2027-01-03 04:04:05','2027-01-03 04:04:05','{"ingest": 0.036, "validate": 0.083, "measure_drift": 0.068, "build_features": 0.006, "decide": 0.002, "reuse_params": 0.0, "retrain": 0.004}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, "blend": {"forest": 0.8, "linear": 0.2}, "mean_blend": {"linear": 1.0}, "stretch": {"0.1": [0.42576168348595705, 0.4144199208313829], "0.9": [0.6254356047067752, 1.0529285826023729], "0.95": [0.5703095454055118, 0.9521545441156894]}, "correlation": {"series over 2": 0.04155874637552259, "all over 2": 0.04155874637552259, "all over each": -0.6864476657638929}, "expected": {"error": 0.6946288595117347, "z": [0.8927105246842053, 0.6901923744716887, 0.6061463938385445]}}, "searched": {"origin": "2024-02-09T00:00:00", "signature": "be32fb3e", "actuals": 40, "series": 1, "size": 100.47825, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}]}, "drift_search": null, "watch": {"sums": {"bias_high": 0.0, "bias_low": 2.1098637978991763, "error": 2.260281943119799}, "trail": [[1.0, 1.0, 1.018138136000614, 1.5916775032509771]], "alerting": []}, "fingerprint": "713c4d8d47f9096c", "worst": [{"series_id": "a", "score": -2.776208142718989, "drifting": false}]}');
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
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',0,0,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',4.3330554087380424022e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',1,0,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',2.43226101227190572018e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',0,0,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',3.73354918151412362714e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',1,0,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',5.19423352654660219762e-01);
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
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',3,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',4,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',5,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',6,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270103T040351952037-8cacc7',7,'actuals added','info',1,41,'41 actuals added.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',3,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',4,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',5,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270103T040405330924-a1692a',6,'absent_rows','error',1,0,'','[]');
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
COMMIT;
