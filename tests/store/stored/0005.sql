-- A store as schema 0005 left it. Never edit it: it stands for users' databases.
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
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'mae',3.85761347360903528169e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'mase',1.13705121892247262849e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'wape',4.31913581881160635322e-02,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'bias',4.31913581881160635322e-02,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'skill',3.47330587379580224549e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'mae',3.85761347360903528169e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'mase',1.13705121892247262849e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'wape',4.31913581881160635322e-02,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'bias',4.31913581881160635322e-02,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'skill',3.47330587379580224549e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'mase',1.13705121892247262849e+00,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'bias',4.31913581881160635322e-02,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'coverage',0.0,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10','a',NULL,'skill',3.47330587379580224549e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'wape:erp',2.25490196078431459625e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'wape:erp',2.25490196078431459625e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'bias:erp',2.25490196078431459625e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'bias:erp',2.25490196078431459625e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,NULL,'skill:erp',8.08455715861398416244e-01,1);
INSERT INTO "accuracy" VALUES('sales','2024-02-10',NULL,1,'skill:erp',8.08455715861398416244e-01,1);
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
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-09','day','all','all','2024-02-10',0.95,8.79834296259859911532e+01);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-09','day','all','all','2024-02-11',0.95,9.07714349668742102004e+01);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-09','day','series','a','2024-02-10',0.95,9.21517727979119172232e+01);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-09','day','series','a','2024-02-11',0.95,9.56175997509002257874e+01);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-10','day','all','all','2024-02-11',0.95,9.01513838833392071574e+01);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-10','day','all','all','2024-02-12',0.95,1.03108263927860406279e+02);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-10','day','series','a','2024-02-11',0.95,9.44294671549141355609e+01);
INSERT INTO "calendar_total_quantiles" VALUES('sales','2024-02-10','day','series','a','2024-02-12',0.95,1.07845991551358679318e+02);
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
INSERT INTO "calendar_totals" VALUES('sales','2024-02-09','day','all','all','2024-02-10','2024-02-10',1,0.0,8.51244148281502646148e+01,8.29199018830426552977e+01,8.5112747583221349144e+01,8.73439174902698454126e+01);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-09','day','all','all','2024-02-11','2024-02-11',1,0.0,87.9734831472296,8.58148730110174398112e+01,87.9626629852272,9.01459946717625513167e+01);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-09','day','series','a','2024-02-10','2024-02-10',1,0.0,8.51244148281502646148e+01,8.21714516847818430243e+01,8.54576134736090295938e+01,9.00948496817047157509e+01);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-09','day','series','a','2024-02-11','2024-02-11',1,0.0,87.9734831472296,8.43711323786809543924e+01,8.76156136071751348061e+01,9.31199450406320892136e+01);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-10','day','all','all','2024-02-11','2024-02-11',1,0.0,8.70231936929693858893e+01,8.46128733496381357781e+01,8.70095439688749081562e+01,8.94510508216630881826e+01);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-10','day','all','all','2024-02-12','2024-02-12',1,0.0,99.8738554686827,9.73789655889459169167e+01,9.98611221917189624281e+01,1.02385104652449754781e+02);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-10','day','series','a','2024-02-11','2024-02-11',1,0.0,8.70231936929693858893e+01,8.27456674757166439366e+01,8.62637007930258619108e+01,9.18786251262678348421e+01);
INSERT INTO "calendar_totals" VALUES('sales','2024-02-10','day','series','a','2024-02-12','2024-02-12',1,0.0,99.8738554686827,9.54540232777128920798e+01,9.92267840434883083809e+01,1.04870621423689328825e+02);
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
INSERT INTO "drift_metrics" VALUES('sales','2024-02-09',NULL,'out_of_bag_gap',1.01973753448343495975e+00,0.5,'warn');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'bias_high',0.0,0.18,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'bias_low',4.14031019803822730729e-02,0.18,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'error',0.0,0.18,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10',NULL,'out_of_bag_gap',1.01948888744537224937e+00,0.5,'warn');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10','a','out_of_range',0.0,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-10','a','drift_score',1.14005067119652769846e+00,4.0,'ok');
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
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','level',9.98068649450498810403e+01);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','other',-3.04347809853197759366e-01);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','trend',-6.04272991045194385328e-01);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-11','weekly season',-1.1875050451182111999e+01);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','level',9.98068649450498810403e+01);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','other',1.52053050328376571087e-01);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','trend',-1.20854598209038877065e+00);
INSERT INTO "forecast_components" VALUES('sales','2024-02-10','a','2024-02-12','weekly season',1.12348345539483851496e+00);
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
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-09','a','2024-02-10',0.95,9.21517727979119172232e+01);
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-09','a','2024-02-11',0.95,9.56175997509002257874e+01);
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-10','a','2024-02-11',0.95,9.44294671549141355609e+01);
INSERT INTO "forecast_quantiles" VALUES('sales','2024-02-10','a','2024-02-12',0.95,1.07845991551358679318e+02);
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
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','all','all','2024-02-10',1,0.95,8.79834296259859911532e+01);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','all','all','2024-02-10',2,0.95,1.80558187323013925144e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','all','all','2024-02-11',1,0.95,9.07714349668742102004e+01);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-09','series','a','2024-02-10',2,0.95,1.80558187323013925144e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','all','all','2024-02-11',1,0.95,9.01513838833392071574e+01);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','all','all','2024-02-11',2,0.95,1.95289169203881073141e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','all','all','2024-02-12',1,0.95,1.03108263927860406279e+02);
INSERT INTO "forecast_total_quantiles" VALUES('sales','2024-02-10','series','a','2024-02-11',2,0.95,1.95289169203881073141e+02);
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
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-10',1,'2024-02-10',8.51244148281502646148e+01,8.29199018830426552977e+01,8.5112747583221349144e+01,8.73439174902698454126e+01);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-10',2,'2024-02-11',1.7309789797537985123e+02,1.67362205710515382856e+02,1.73058981463649104166e+02,178.883589484009);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','all','all','2024-02-11',1,'2024-02-11',87.9734831472296,8.58148730110174398112e+01,87.9626629852272,9.01459946717625513167e+01);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-09','series','a','2024-02-10',2,'2024-02-11',1.7309789797537985123e+02,1.67362205710515382856e+02,1.73058981463649104166e+02,178.883589484009);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-11',1,'2024-02-11',8.70231936929693858893e+01,8.46128733496381357781e+01,8.70095439688749081562e+01,8.94510508216630881826e+01);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-11',2,'2024-02-12',1.86897049161652091696e+02,1.80448494819096055159e+02,1.8685147284072485263e+02,1.93404159281669109308e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','all','all','2024-02-12',1,'2024-02-12',99.8738554686827,9.73789655889459169167e+01,9.98611221917189624281e+01,1.02385104652449754781e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-10','series','a','2024-02-11',2,'2024-02-12',1.86897049161652091696e+02,1.80448494819096055159e+02,1.8685147284072485263e+02,1.93404159281669109308e+02);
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
INSERT INTO "forecasts" VALUES('sales','a','2024-02-09','2024-02-10',1,8.51244148281502646148e+01,8.21714516847818430243e+01,8.54576134736090295938e+01,9.00948496817047157509e+01,'forest','2024-02-10',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-09','2024-02-11',2,87.9734831472296,8.43711323786809543924e+01,8.76156136071751348061e+01,9.31199450406320892136e+01,'forest','2024-02-11',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-10','2024-02-11',1,8.70231936929693858893e+01,8.27456674757166439366e+01,8.62637007930258619108e+01,9.18786251262678348421e+01,'forest','2024-02-11',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-10','2024-02-12',2,99.8738554686827,9.54540232777128920798e+01,9.92267840434883083809e+01,1.04870621423689328825e+02,'forest','2024-02-12',NULL);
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
INSERT INTO "jobs" VALUES('sales','2024-02-10',NULL,'{"format": 2, "version": 1, "accepted_at": "2027-01-04T19:42:20", "note": "sales.csv", "changes": {"added": 41}, "shape": {"columns": {"time": ["date"], "target": "units", "series": ["shop"], "known_future": [], "past": [], "static": [], "known_at": null, "available": null}, "weeks_dated_by": "start", "timezone": "UTC", "expand": null, "layout": "long", "aggregate": null}, "frequency": "D", "anchor": "2024-02-10 00:00:00", "feeds": [{"conventions": {"date_order": null, "decimal": ".", "number_after_year": null, "week_numbers": null, "slots": [86400, 0], "rounded": false, "is_text": {}}, "versions": {"sales.csv": ["ec6123a7251724f6fbd40de7b1a47ac8be1b8671c41dc43c4cb986949128f997", 2714674427]}, "lineages": {"sales.csv": "sales.csv (1)"}, "merged": {}, "unterminated": [], "itemised": false, "read_with": "38d004c7996d", "parts": [{"rows": "parts/00000001-0962c34f7d6b.parquet", "states": null, "first_id": 0, "size": 41, "level": 0}], "next_id": 41}], "since": "", "accepted": "2024-02-10 00:00:00", "checked": "2024-02-10 00:00:00", "unit_changes": {}}',1);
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
INSERT INTO "members" VALUES('sales','2024-02-09','forest',5.26315789473684181309e-02,0.175,2.97793226197554106171e-01);
INSERT INTO "members" VALUES('sales','2024-02-09','level_forest',2.63157894736842090654e-02,0.0,3.13354307079335425711e-01);
INSERT INTO "members" VALUES('sales','2024-02-09','level_network',3.42105263157894745607e-01,0.0,2.95163549572111327812e-01);
INSERT INTO "members" VALUES('sales','2024-02-09','linear',7.89473684210526271964e-02,0.225,2.90274277999192420463e-01);
INSERT INTO "members" VALUES('sales','2024-02-09','network',0.5,0.5,2.72312109289842840809e-01);
INSERT INTO "members" VALUES('sales','2024-02-09','seasonal_naive',0.0,0.0,4.49976651762176937943e-01);
INSERT INTO "members" VALUES('sales','2024-02-09','smoothing',0.0,0.1,3.43741719791991195975e-01);
CREATE TABLE override_sheets (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (job, origin)
)
 WITHOUT ROWID

;
INSERT INTO "override_sheets" VALUES('sales','2024-02-09','[{"line":"e.csv, line 2","where":{},"first":"2024-02-10T00:00:00","last":"2024-02-10T00:00:00","value":null,"factor":1.1,"who":"Sales","why":"A fair"}]');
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
INSERT INTO "overrides" VALUES('sales','2024-02-09','2024-02-10','a',93.6368563109653,'all series, 2024-02-10 to 2024-02-10: × 1.1','Sales','A fair');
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
INSERT INTO "reference_forecasts" VALUES('sales','2024-02-09','erp','2024-02-10','a',100.0);
INSERT INTO "reference_forecasts" VALUES('sales','2024-02-09','erp','2024-02-11','a',100.0);
INSERT INTO "reference_forecasts" VALUES('sales','2024-02-10','erp','2024-02-11','a',100.0);
INSERT INTO "reference_forecasts" VALUES('sales','2024-02-10','erp','2024-02-12','a',100.0);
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
INSERT INTO "runs" VALUES('20270104T194145949283-419abd','sales','2024-02-09','published','search','There are no searched params from an earlier origin. The search''s winner replaced the default params on the latest dates (0.3053 against 0.3066).',NULL,'warn',1,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',3.06632964484908732138e-01,3.05312137406769379399e-01,'2027-01-04 19:41:46','2027-01-04 19:43:09','{"ingest": 0.834, "validate": 33.303, "measure_drift": 0.035, "build_features": 9.701, "decide": 0.007, "coarse_search": 30.852, "fine_search": 7.843, "retrain": 0.152}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, "blend": {"forest": 0.05263157894736842, "level_forest": 0.02631578947368421, "network": 0.5, "level_network": 0.34210526315789475, "linear": 0.07894736842105263}, "mean_blend": {"forest": 0.175, "network": 0.5, "linear": 0.225, "smoothing": 0.1}, "stretch": {"0.1": [0.9869149251144244, 0.9869149251144244], "0.9": [1.4996997881913352, 1.7127552840917282], "0.95": [1.7572421547324033, 2.01780885956623]}, "mean_shift": 0.0034107571478745485, "correlation": {"series over 2": 0.07180005464255855, "all over 2": 0.07180005464255855, "all over each": -0.6698077596453308}, "expected": {"error": 0.6946307916851854, "z": [0.4842639907157975, 0.3785894726015981, 0.3588290024783634]}, "losses": {"forest": 0.2977932261975541, "level_forest": 0.3133543070793354, "network": 0.27231210928984284, "level_network": 0.29516354957211133, "linear": 0.2902742779991924, "smoothing": 0.3437417197919912, "seasonal_naive": 0.44997665176217694}}, "searched": {"origin": "2024-02-09T00:00:00", "signature": "be32fb3e", "actuals": 40, "series": 1, "size": 100.47825, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 19, "min_samples_split": 240, "min_samples_leaf": 36, "max_features": 0.15}, {"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}]}, "drift_search": null, "watch": {"alerting": [], "shift": null, "missing_since": null, "missing_side": 0}, "fingerprint": "94920bdb8ebb02f5", "history_version": 1, "worst": []}');
INSERT INTO "runs" VALUES('20270104T194309426056-a6a259','sales','2024-02-10','published','reuse','No drift alert, and the last search was 1 day ago (the limit is 30).',NULL,'warn',1,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',NULL,NULL,'2027-01-04 19:43:09','2027-01-04 19:43:10','{"ingest": 0.048, "validate": 0.251, "measure_drift": 0.251, "build_features": 0.004, "decide": 0.011, "reuse_params": 0.0, "retrain": 0.141}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, "blend": {"forest": 0.05263157894736842, "level_forest": 0.02631578947368421, "network": 0.5, "level_network": 0.34210526315789475, "linear": 0.07894736842105263}, "mean_blend": {"forest": 0.175, "network": 0.5, "linear": 0.225, "smoothing": 0.1}, "stretch": {"0.1": [1.0139246181292998, 0.9869149251144244], "0.9": [1.4952074307322174, 1.7127552840917282], "0.95": [1.75197832795624, 2.01780885956623]}, "mean_shift": 0.0034107571478745485, "correlation": {"series over 2": 0.07180005464255855, "all over 2": 0.07180005464255855, "all over each": -0.6698077596453308}, "expected": {"error": 0.6946307916851854, "z": [0.4842639907157975, 0.3785894726015981, 0.3588290024783634]}, "losses": {"forest": 0.2977932261975541, "level_forest": 0.3133543070793354, "network": 0.27231210928984284, "level_network": 0.29516354957211133, "linear": 0.2902742779991924, "smoothing": 0.3437417197919912, "seasonal_naive": 0.44997665176217694}}, "searched": {"origin": "2024-02-09T00:00:00", "signature": "be32fb3e", "actuals": 40, "series": 1, "size": 100.47825, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 19, "min_samples_split": 240, "min_samples_leaf": 36, "max_features": 0.15}, {"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}]}, "drift_search": null, "watch": {"alerting": [], "shift": null, "missing_since": null, "missing_side": 0}, "fingerprint": "2dd1f73465383d8f", "history_version": 1, "worst": [{"series_id": "a", "score": -1.1400506711965277, "drifting": false}]}');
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
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',0,0,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',4.39682013050890496685e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',1,0,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',2.4318991988916333069e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',2,0,'{"max_depth": 19, "min_samples_split": 240, "min_samples_leaf": 36, "max_features": 0.15}',2.4318991988916333069e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',3,0,'{"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}',2.4318991988916333069e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',4,1,'{"max_depth": 30, "min_samples_split": 28, "min_samples_leaf": 12, "max_features": 0.4}',3.25282073718245856586e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',5,1,'{"max_depth": 25, "min_samples_split": 200, "min_samples_leaf": 12, "max_features": 0.4}',2.4318991988916333069e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',6,1,'{"max_depth": 25, "min_samples_split": 206, "min_samples_leaf": 36, "max_features": 0.15}',2.4318991988916333069e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','coarse',7,1,'{"max_depth": 26, "min_samples_split": 30, "min_samples_leaf": 36, "max_features": 0.15}',2.4318991988916333069e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',0,0,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',1,0,'{"max_depth": 19, "min_samples_split": 240, "min_samples_leaf": 36, "max_features": 0.15}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',2,0,'{"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',3,0,'{"max_depth": 25, "min_samples_split": 200, "min_samples_leaf": 12, "max_features": 0.4}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',4,1,'{"max_depth": 26, "min_samples_split": 225, "min_samples_leaf": 12, "max_features": 0.4}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',5,1,'{"max_depth": 24, "min_samples_split": 214, "min_samples_leaf": 12, "max_features": 0.15}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',6,1,'{"max_depth": 26, "min_samples_split": 31, "min_samples_leaf": 36, "max_features": 0.15}',2.98982004733199191459e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-09','fine',7,1,'{"max_depth": 26, "min_samples_split": 217, "min_samples_leaf": 12, "max_features": 0.4}',2.98982004733199191459e-01);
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
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',3,'history_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',4,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',5,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',6,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',7,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',8,'off_grid','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',9,'no_value_codes','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',10,'renamed_series','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',11,'actuals added','info',1,41,'41 actuals added.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-09','20270104T194145949283-419abd',12,'overrides','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',3,'history_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',4,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',5,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',6,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',7,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',8,'off_grid','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',9,'no_value_codes','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',10,'renamed_series','warning',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',11,'forecast_jump','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-10','20270104T194309426056-a6a259',12,'overrides','warning',1,0,'','[]');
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
