-- The store that release 0.1.0 left beside this history, after three runs on a rolling source. Never edit it.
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
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,NULL,'mae',2.82529380174609556775e+00,4);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,NULL,'mase',0.603763532584904,4);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,NULL,'coverage',1.0,4);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,NULL,'wape',2.2297464910113123232e-02,4);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,NULL,'bias',-2.2297464910113123232e-02,4);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,NULL,'skill',5.28679744453777855639e-01,4);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,1,'mae',3.57677756644584121659e+00,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,2,'mae',2.07381003704635,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,1,'mase',8.25899562340718595976e-01,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,2,'mase',3.81627502829089471081e-01,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,1,'coverage',1.0,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,2,'coverage',1.0,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,1,'wape',2.54900094330176227308e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,2,'wape',1.87529453300916554292e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,1,'bias',-2.54900094330176227308e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,2,'bias',-1.87529453300916554292e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,1,'skill',4.55137438616397882462e-01,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29',NULL,2,'skill',6.35230467640539697704e-01,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','a',NULL,'mase',7.40497990835329189529e-01,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','b',NULL,'mase',4.67029074334478877528e-01,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','a',NULL,'coverage',1.0,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','b',NULL,'coverage',1.0,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','a',NULL,'bias',-2.49595455377326948254e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','b',NULL,'bias',-2.08022994735813371303e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','a',NULL,'skill',3.88073930281420675925e-02,2);
INSERT INTO "accuracy" VALUES('sales','2024-02-29','b',NULL,'skill',7.39325046597138380022e-01,2);
CREATE TABLE actual_checksums (
	job TEXT NOT NULL, 
	time TIMESTAMP NOT NULL, 
	checksum BIGINT NOT NULL, 
	PRIMARY KEY (job, time)
)
 WITHOUT ROWID

;
INSERT INTO "actual_checksums" VALUES('sales','2024-01-01',5281411714928212117);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-02',6921375508693305652);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-03',5553857898808618197);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-04',-3965062907444369135);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-05',4486645545728128133);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-06',-2591656940509571855);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-07',-4276256690769601412);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-08',-8373121929032054047);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-09',-7827856533741645043);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-10',-3609932351970494781);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-11',3606326973516289815);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-12',-8646508995182541492);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-13',1532747326900095536);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-14',51398064803871590);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-15',-840827774908004370);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-16',595561957053110517);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-17',7338764287790794412);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-18',-2842946705265766769);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-19',-863363149936243334);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-20',-4948402732898694821);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-21',1888005195297358666);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-22',-2306850825727029799);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-23',-34836415770365388);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-24',7067968585592824194);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-25',-1352724695650126050);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-26',-4301149684384108463);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-27',-6676786590061623431);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-28',-4870343392137901338);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-29',618109596486244562);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-30',-2876180242801728163);
INSERT INTO "actual_checksums" VALUES('sales','2024-01-31',2352225823824398722);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-01',-3297048918503915043);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-02',4407176639315516264);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-03',-4857046498226596515);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-04',-4995516091749189276);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-05',-5019951238200355151);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-06',-7800204193151113054);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-07',-8032427980555729661);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-08',-3981783617397689730);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-09',3350812190988221890);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-10',-2771888605977304745);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-11',-3148972551823451080);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-12',-3420283165858227669);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-13',-8880254811700181922);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-14',-3154185800787104215);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-15',5865795229064026045);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-16',1357917603989388886);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-17',-512696179701105817);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-18',-6978450623456887838);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-19',-194701674906622719);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-20',-5262041464333573257);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-21',-6005588573087035067);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-22',-4393013987063780982);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-23',1931359753945197628);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-24',7831009733896414253);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-25',5592984786387926146);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-26',-428634443122762042);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-27',-7776880269348292310);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-28',5438294783881906967);
INSERT INTO "actual_checksums" VALUES('sales','2024-02-29',-634642526078640642);
CREATE TABLE actuals (
	job TEXT NOT NULL, 
	series_id TEXT NOT NULL, 
	time TIMESTAMP NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (job, series_id, time)
)
 WITHOUT ROWID

;
INSERT INTO "actuals" VALUES('sales','a','2024-01-01',100.38);
INSERT INTO "actuals" VALUES('sales','a','2024-01-02',113.65);
INSERT INTO "actuals" VALUES('sales','a','2024-01-03',113.02);
INSERT INTO "actuals" VALUES('sales','a','2024-01-04',110.42);
INSERT INTO "actuals" VALUES('sales','a','2024-01-05',91.38);
INSERT INTO "actuals" VALUES('sales','a','2024-01-06',83.51);
INSERT INTO "actuals" VALUES('sales','a','2024-01-07',81.3);
INSERT INTO "actuals" VALUES('sales','a','2024-01-08',96.26);
INSERT INTO "actuals" VALUES('sales','a','2024-01-09',110.09);
INSERT INTO "actuals" VALUES('sales','a','2024-01-10',115.86);
INSERT INTO "actuals" VALUES('sales','a','2024-01-11',106.12);
INSERT INTO "actuals" VALUES('sales','a','2024-01-12',91.5);
INSERT INTO "actuals" VALUES('sales','a','2024-01-13',88.09);
INSERT INTO "actuals" VALUES('sales','a','2024-01-14',86.04);
INSERT INTO "actuals" VALUES('sales','a','2024-01-15',98.63);
INSERT INTO "actuals" VALUES('sales','a','2024-01-16',108.7);
INSERT INTO "actuals" VALUES('sales','a','2024-01-17',114.15);
INSERT INTO "actuals" VALUES('sales','a','2024-01-18',107.15);
INSERT INTO "actuals" VALUES('sales','a','2024-01-19',91.53);
INSERT INTO "actuals" VALUES('sales','a','2024-01-20',87.73);
INSERT INTO "actuals" VALUES('sales','a','2024-01-21',84.5);
INSERT INTO "actuals" VALUES('sales','a','2024-01-22',104.04);
INSERT INTO "actuals" VALUES('sales','a','2024-01-23',112.52);
INSERT INTO "actuals" VALUES('sales','a','2024-01-24',119.0);
INSERT INTO "actuals" VALUES('sales','a','2024-01-25',111.91);
INSERT INTO "actuals" VALUES('sales','a','2024-01-26',94.56);
INSERT INTO "actuals" VALUES('sales','a','2024-01-27',85.36);
INSERT INTO "actuals" VALUES('sales','a','2024-01-28',84.41);
INSERT INTO "actuals" VALUES('sales','a','2024-01-29',101.29);
INSERT INTO "actuals" VALUES('sales','a','2024-01-30',108.18);
INSERT INTO "actuals" VALUES('sales','a','2024-01-31',113.31);
INSERT INTO "actuals" VALUES('sales','a','2024-02-01',111.73);
INSERT INTO "actuals" VALUES('sales','a','2024-02-02',94.48);
INSERT INTO "actuals" VALUES('sales','a','2024-02-03',90.13);
INSERT INTO "actuals" VALUES('sales','a','2024-02-04',90.17);
INSERT INTO "actuals" VALUES('sales','a','2024-02-05',100.16);
INSERT INTO "actuals" VALUES('sales','a','2024-02-06',114.74);
INSERT INTO "actuals" VALUES('sales','a','2024-02-07',120.09);
INSERT INTO "actuals" VALUES('sales','a','2024-02-08',104.52);
INSERT INTO "actuals" VALUES('sales','a','2024-02-09',93.64);
INSERT INTO "actuals" VALUES('sales','a','2024-02-10',85.94);
INSERT INTO "actuals" VALUES('sales','a','2024-02-11',87.14);
INSERT INTO "actuals" VALUES('sales','a','2024-02-12',96.17);
INSERT INTO "actuals" VALUES('sales','a','2024-02-13',113.47);
INSERT INTO "actuals" VALUES('sales','a','2024-02-14',112.36);
INSERT INTO "actuals" VALUES('sales','a','2024-02-15',105.65);
INSERT INTO "actuals" VALUES('sales','a','2024-02-16',92.19);
INSERT INTO "actuals" VALUES('sales','a','2024-02-17',86.13);
INSERT INTO "actuals" VALUES('sales','a','2024-02-18',88.76);
INSERT INTO "actuals" VALUES('sales','a','2024-02-19',95.98);
INSERT INTO "actuals" VALUES('sales','a','2024-02-20',113.24);
INSERT INTO "actuals" VALUES('sales','a','2024-02-21',114.13);
INSERT INTO "actuals" VALUES('sales','a','2024-02-22',109.13);
INSERT INTO "actuals" VALUES('sales','a','2024-02-23',91.35);
INSERT INTO "actuals" VALUES('sales','a','2024-02-24',78.63);
INSERT INTO "actuals" VALUES('sales','a','2024-02-25',86.53);
INSERT INTO "actuals" VALUES('sales','a','2024-02-26',99.77);
INSERT INTO "actuals" VALUES('sales','a','2024-02-27',99.0);
INSERT INTO "actuals" VALUES('sales','a','2024-02-28',118.89);
INSERT INTO "actuals" VALUES('sales','a','2024-02-29',109.04);
INSERT INTO "actuals" VALUES('sales','b','2024-01-01',224.45);
INSERT INTO "actuals" VALUES('sales','b','2024-01-02',229.04);
INSERT INTO "actuals" VALUES('sales','b','2024-01-03',212.35);
INSERT INTO "actuals" VALUES('sales','b','2024-01-04',189.97);
INSERT INTO "actuals" VALUES('sales','b','2024-01-05',162.63);
INSERT INTO "actuals" VALUES('sales','b','2024-01-06',178.83);
INSERT INTO "actuals" VALUES('sales','b','2024-01-07',201.75);
INSERT INTO "actuals" VALUES('sales','b','2024-01-08',220.85);
INSERT INTO "actuals" VALUES('sales','b','2024-01-09',226.51);
INSERT INTO "actuals" VALUES('sales','b','2024-01-10',216.44);
INSERT INTO "actuals" VALUES('sales','b','2024-01-11',192.49);
INSERT INTO "actuals" VALUES('sales','b','2024-01-12',172.33);
INSERT INTO "actuals" VALUES('sales','b','2024-01-13',179.14);
INSERT INTO "actuals" VALUES('sales','b','2024-01-14',197.54);
INSERT INTO "actuals" VALUES('sales','b','2024-01-15',226.57);
INSERT INTO "actuals" VALUES('sales','b','2024-01-16',227.16);
INSERT INTO "actuals" VALUES('sales','b','2024-01-17',213.43);
INSERT INTO "actuals" VALUES('sales','b','2024-01-18',186.42);
INSERT INTO "actuals" VALUES('sales','b','2024-01-19',169.45);
INSERT INTO "actuals" VALUES('sales','b','2024-01-20',187.54);
INSERT INTO "actuals" VALUES('sales','b','2024-01-21',212.15);
INSERT INTO "actuals" VALUES('sales','b','2024-01-22',229.93);
INSERT INTO "actuals" VALUES('sales','b','2024-01-23',226.53);
INSERT INTO "actuals" VALUES('sales','b','2024-01-24',221.95);
INSERT INTO "actuals" VALUES('sales','b','2024-01-25',192.18);
INSERT INTO "actuals" VALUES('sales','b','2024-01-26',162.97);
INSERT INTO "actuals" VALUES('sales','b','2024-01-27',182.52);
INSERT INTO "actuals" VALUES('sales','b','2024-01-28',205.44);
INSERT INTO "actuals" VALUES('sales','b','2024-01-29',229.42);
INSERT INTO "actuals" VALUES('sales','b','2024-01-30',224.44);
INSERT INTO "actuals" VALUES('sales','b','2024-01-31',203.17);
INSERT INTO "actuals" VALUES('sales','b','2024-02-01',181.31);
INSERT INTO "actuals" VALUES('sales','b','2024-02-02',168.67);
INSERT INTO "actuals" VALUES('sales','b','2024-02-03',186.5);
INSERT INTO "actuals" VALUES('sales','b','2024-02-04',189.85);
INSERT INTO "actuals" VALUES('sales','b','2024-02-05',229.35);
INSERT INTO "actuals" VALUES('sales','b','2024-02-06',224.7);
INSERT INTO "actuals" VALUES('sales','b','2024-02-07',202.26);
INSERT INTO "actuals" VALUES('sales','b','2024-02-08',189.9);
INSERT INTO "actuals" VALUES('sales','b','2024-02-09',182.24);
INSERT INTO "actuals" VALUES('sales','b','2024-02-10',174.78);
INSERT INTO "actuals" VALUES('sales','b','2024-02-11',196.52);
INSERT INTO "actuals" VALUES('sales','b','2024-02-12',229.03);
INSERT INTO "actuals" VALUES('sales','b','2024-02-13',236.18);
INSERT INTO "actuals" VALUES('sales','b','2024-02-14',220.32);
INSERT INTO "actuals" VALUES('sales','b','2024-02-15',193.74);
INSERT INTO "actuals" VALUES('sales','b','2024-02-16',165.81);
INSERT INTO "actuals" VALUES('sales','b','2024-02-17',184.77);
INSERT INTO "actuals" VALUES('sales','b','2024-02-18',199.55);
INSERT INTO "actuals" VALUES('sales','b','2024-02-19',216.84);
INSERT INTO "actuals" VALUES('sales','b','2024-02-20',234.35);
INSERT INTO "actuals" VALUES('sales','b','2024-02-21',203.74);
INSERT INTO "actuals" VALUES('sales','b','2024-02-22',176.61);
INSERT INTO "actuals" VALUES('sales','b','2024-02-23',173.95);
INSERT INTO "actuals" VALUES('sales','b','2024-02-24',180.9);
INSERT INTO "actuals" VALUES('sales','b','2024-02-25',203.72);
INSERT INTO "actuals" VALUES('sales','b','2024-02-26',226.46);
INSERT INTO "actuals" VALUES('sales','b','2024-02-27',223.86);
INSERT INTO "actuals" VALUES('sales','b','2024-02-28',214.54);
INSERT INTO "actuals" VALUES('sales','b','2024-02-29',191.28);
CREATE TABLE drift_metrics (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	series_id TEXT, 
	metric TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	threshold DOUBLE NOT NULL, 
	status TEXT NOT NULL
);
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'bias_high',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'bias_low',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'error',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'psi',4.66121076618153884485e-01,1.23990683229813658527e+00,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'ks',2.32142857142857150787e-01,4.74350641296293340509e-01,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'out_of_range',7.89473684210526271964e-02,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-27',NULL,'out_of_bag_gap',3.35963550568377788962e-01,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'bias_high',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'bias_low',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'error',0.0,5.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'outside_band',0.0,0.55,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'error_over_naive',4.71320255546222199871e-01,1.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'psi',3.35332755985965902389e-01,1.1964285714285711748e+00,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'ks',1.38571428571428567622e-01,4.67147667273689393141e-01,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'out_of_range',7.50000000000000111022e-02,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'drifting_series',0.0,0.02,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29',NULL,'out_of_bag_gap',3.52315733107381623412e-01,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29','a','out_of_range',0.05,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29','b','out_of_range',0.1,0.5,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29','a','drift_score',6.95909770664626448066e-01,4.0,'ok');
INSERT INTO "drift_metrics" VALUES('sales','2024-02-29','b','drift_score',4.41294926677038512607e-01,4.0,'ok');
CREATE TABLE feature_importance (
	job TEXT NOT NULL, 
	origin TIMESTAMP NOT NULL, 
	feature TEXT NOT NULL, 
	importance DOUBLE NOT NULL, 
	PRIMARY KEY (job, origin, feature)
)
 WITHOUT ROWID

;
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','attribute shop',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','day_of_month',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','day_of_year',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','height',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','length',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','level_0.04',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','level_0.12',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','level_0.3',3.63987671823728167752e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','level_0.6',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','level_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','linear',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','mean_season',0.125);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','mean_window',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','median_long',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','median_short',0.125);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','noise_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','noise_window',2.61012328176271797552e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','phase_mean_3',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','phase_median_8',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','phase_spread',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','rate',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','season_back_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','season_back_2',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','season_back_moved',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','season_back_trend',0.125);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','seasonal',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','seasonal_growth',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','seasonality',0.125);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','slope_long',0.125);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','slope_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','step',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','weekday',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-27','zero_share_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','attribute shop',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','day_of_month',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','day_of_year',2.93884994821885132953e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','height',3.60025468877883600415e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','length',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','level_0.04',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','level_0.12',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','level_0.3',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','level_0.6',2.64974531122116434278e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','level_1',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','linear',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','mean_season',9.56253036940266365473e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','mean_window',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','median_long',2.93746963059733495748e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','median_short',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','noise_recent',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','noise_window',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','phase_mean_3',0.0921367763391926);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','phase_median_8',0.125);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','phase_spread',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','rate',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','season_back_1',8.61922298214181370479e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','season_back_2',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','season_back_moved',9.74239034707808163049e-03);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','season_back_trend',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','seasonal',3.2863223660807412696e-02);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','seasonal_growth',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','seasonality',1.01307770178581862952e-01);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','since_nonzero',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','slope_long',0.0858691101707334);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','slope_short',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','step',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','weekday',0.0625);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','zero_share',0.0);
INSERT INTO "feature_importance" VALUES('sales','2024-02-29','zero_share_recent',0.0);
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
INSERT INTO "forecast_schema_version" VALUES('0001');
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
INSERT INTO "forecast_totals" VALUES('sales','2024-02-27','all','all','2024-02-28',1,'2024-02-28',3.24930866154748912324e+02,3.13849853860622431513e+02,324.853466838733,3.36111319870763338704e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-27','all','all','2024-02-28',2,'2024-02-29',6.19618981613215851194e+02,6.00585548123693570244e+02,6.19499341631800120927e+02,6.38806125863417719303e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-27','all','all','2024-02-29',1,'2024-02-29',2.94688115458466882035e+02,2.84061093613854438906e+02,2.94609580388002370906e+02,3.05416038254915349629e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-27','series','a','2024-02-28',2,'2024-02-29',2.22240970785584579516e+02,2.16235592178669975291e+02,2.22207797666667403288e+02,2.28288969254376524994e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-27','series','b','2024-02-28',2,'2024-02-29',3.97378010827631214848e+02,3.84725095789545207475e+02,3.97295544353198351924e+02,4.10136877116722416754e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-29','all','all','2024-03-01',1,'2024-03-01',2.62647790259113662609e+02,2.5163041592909493715e+02,2.62552928246906162705e+02,2.73787043542967353467e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-29','all','all','2024-03-01',2,'2024-03-02',5.30078051814429500147e+02,5.11071729753960653404e+02,5.29938403786575690885e+02,5.49263791985399848268e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-29','all','all','2024-03-02',1,'2024-03-02',2.67430261555315837537e+02,2.56844425502662886628e+02,2.67344307764015354667e+02,2.78126530748555239819e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-29','series','a','2024-03-01',2,'2024-03-02',1.76936192128718744248e+02,170.25930265397,1.76884534409777643311e+02,1.83679451039926220799e+02);
INSERT INTO "forecast_totals" VALUES('sales','2024-02-29','series','b','2024-03-01',2,'2024-03-02',3.53141859685710755921e+02,3.40904263089001176474e+02,3.53054988055891385547e+02,3.65491067684548454497e+02);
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
INSERT INTO "forecasts" VALUES('sales','a','2024-02-27','2024-02-28',1,1.14750557831614273139e+02,1.08094681627208856868e+02,1.1524372724383680122e+02,1.19118364207655091035e+02,'forest','2024-02-28',NULL);
INSERT INTO "forecasts" VALUES('sales','b','2024-02-27','2024-02-28',1,2.10180308323134653388e+02,1.95283653283232069945e+02,2.11032717623271508949e+02,2.22441651470461778218e+02,'forest','2024-02-28',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-27','2024-02-29',2,1.07490412953970320591e+02,1.01900494822666232153e+02,1.08024488612349699677e+02,1.1114962645145328679e+02,'forest','2024-02-29',NULL);
INSERT INTO "forecasts" VALUES('sales','b','2024-02-27','2024-02-29',2,1.87197702504496561459e+02,1.75811969360874172704e+02,1.88147891313557607878e+02,1.98019194629892552944e+02,'forest','2024-02-29',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-29','2024-03-01',1,9.17342539684111386594e+01,8.44554900322382167115e+01,9.25462385320576288484e+01,9.68129878773674192905e+01,'forest','2024-03-01',NULL);
INSERT INTO "forecasts" VALUES('sales','b','2024-02-29','2024-03-01',1,1.70913536290702495535e+02,1.56933313511435358123e+02,1.7189469252118198028e+02,1.80246777826964404319e+02,'forest','2024-03-01',NULL);
INSERT INTO "forecasts" VALUES('sales','a','2024-02-29','2024-03-02',2,8.52019381603075913727e+01,7.96430055754902923572e+01,8.59441769314803138968e+01,9.02263835322709297805e+01,'forest','2024-03-02',NULL);
INSERT INTO "forecasts" VALUES('sales','b','2024-02-29','2024-03-02',2,1.82228323395008231962e+02,1.70757331785183595227e+02,1.83147687985881617578e+02,1.8951271841106969873e+02,'forest','2024-03-02',NULL);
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
INSERT INTO "jobs" VALUES('sales','2024-02-29',NULL,'{"shape": {"columns": {"time": ["date"], "target": "units", "series": ["shop"], "known_future": [], "past": [], "static": [], "known_at": null}, "weeks_dated_by": "start", "timezone": "UTC", "expand": null, "layout": "long", "aggregate": null, "future_source": false}, "frequency": "D", "anchor": "2024-02-27 00:00:00", "feeds": [{"conventions": {"date_order": null, "decimal": ".", "is_text": {}}, "versions": {"sales.csv": ["3368655ae7b2419b2924a1bde0f99f126334fbc23832102c3814cf82947ea4c2", 443733129], "sales_fix.csv": ["a7f482432cd98c01267b8f58832b044bc66b85c643741e790f3e26e5a92d3408", 3392487245]}, "file": "20270104T184458281589-a9d2c02f.parquet"}], "since": "", "accepted": "2024-02-29 00:00:00", "checked": "2024-02-29 00:00:00"}',3);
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
INSERT INTO "runs" VALUES('20270104T184454047644-ce7d02','sales','2024-02-27','published','search','There are no searched params from an earlier origin. The search''s winner replaced the default params on the latest dates (0.6256 against 0.7743).',NULL,'ok',2,'{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}',7.74253221529055069005e-01,6.25635316353220893859e-01,'2027-01-04 18:44:54','2027-01-04 18:44:57','{"ingest": 0.234, "validate": 3.041, "measure_drift": 0.006, "build_features": 0.385, "decide": 0.002, "coarse_search": 0.059, "fine_search": 0.119, "retrain": 0.009}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}, "blend": {"forest": 0.6666666666666666, "smoothing": 0.3333333333333333}, "mean_blend": {"forest": 0.42424242424242425, "smoothing": 0.5757575757575758}, "stretch": {"0.1": [1.224465383603544, 1.0103749624184672], "0.9": [0.8209785212204663, 0.6667646596220453]}, "correlation": {"series over 2": -0.3397129677019472, "all over 2": 0.06183732545225005, "all over each": -0.20565044494338214}, "expected": {"error": 1.1768782287543311, "z": [0.5493271850835143, 0.6266240345441759, 0.29094212910523476]}}, "searched": {"origin": "2024-02-27T00:00:00", "signature": "e54b8a85", "actuals": 116, "series": 2, "size": 150.91491379310347, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}, {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 26, "min_samples_split": 158, "min_samples_leaf": 12, "max_features": 0.15}]}, "drift_search": null, "watch": {"sums": {"bias_high": 0.0, "bias_low": 0.0, "error": 0.0}, "trail": [], "alerting": []}, "fingerprint": "17916b0c11bc6fa2", "worst": []}');
INSERT INTO "runs" VALUES('20270104T184457979893-d232f9','sales','2024-02-29','replaced','reuse','No drift alert, and the last search was 2 days ago (the limit is 30).',NULL,'ok',2,'{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}',NULL,NULL,'2027-01-04 18:44:57','2027-01-04 18:44:58','{"ingest": 0.032, "validate": 0.091, "measure_drift": 0.059, "build_features": 0.009, "decide": 0.002, "reuse_params": 0.0, "retrain": 0.008}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}, "blend": {"forest": 0.6666666666666666, "smoothing": 0.3333333333333333}, "mean_blend": {"forest": 0.42424242424242425, "smoothing": 0.5757575757575758}, "stretch": {"0.1": [1.2207974920409954, 1.0073483796752634], "0.9": [0.8185192763685163, 0.6647673630859555]}, "correlation": {"series over 2": -0.3397129677019472, "all over 2": 0.06183732545225005, "all over each": -0.20565044494338214}, "expected": {"error": 1.1768782287543311, "z": [0.5493271850835143, 0.6266240345441759, 0.29094212910523476]}}, "searched": {"origin": "2024-02-27T00:00:00", "signature": "e54b8a85", "actuals": 116, "series": 2, "size": 150.91491379310347, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}, {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 26, "min_samples_split": 158, "min_samples_leaf": 12, "max_features": 0.15}]}, "drift_search": null, "watch": {"sums": {"bias_high": 0.0, "bias_low": 0.0, "error": 0.0}, "trail": [[1.0, 0.0, 0.6368093916039654, 1.3153849080724238]], "alerting": []}, "fingerprint": "4933de741c45662b", "worst": [{"series_id": "a", "score": 0.6959097706646264, "drifting": false}, {"series_id": "b", "score": 0.4412949266770385, "drifting": false}]}');
INSERT INTO "runs" VALUES('20270104T184458248947-9999a6','sales','2024-02-29','published','reuse','No drift alert, and the last search was 2 days ago (the limit is 30).',NULL,'ok',2,'{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}',NULL,NULL,'2027-01-04 18:44:58','2027-01-04 18:44:58','{"ingest": 0.034, "validate": 0.13, "measure_drift": 0.086, "build_features": 0.01, "decide": 0.003, "reuse_params": 0.0, "retrain": 0.009}','{"forecasting-lib": "0.1.0", "numpy": "2.4.6", "numba": "0.68.1", "pandas": "3.1.2", "great-expectations": "1.25.0"}',NULL,'{"format": 1, "recipe": {"params": {"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}, "blend": {"forest": 0.6666666666666666, "smoothing": 0.3333333333333333}, "mean_blend": {"forest": 0.42424242424242425, "smoothing": 0.5757575757575758}, "stretch": {"0.1": [1.2207974920409954, 1.0073483796752634], "0.9": [0.8185192763685163, 0.6647673630859555]}, "correlation": {"series over 2": -0.3397129677019472, "all over 2": 0.06183732545225005, "all over each": -0.20565044494338214}, "expected": {"error": 1.1768782287543311, "z": [0.5493271850835143, 0.6266240345441759, 0.29094212910523476]}}, "searched": {"origin": "2024-02-27T00:00:00", "signature": "e54b8a85", "actuals": 116, "series": 2, "size": 150.91491379310347, "doublings": 0, "best": [{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}, {"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}, {"max_depth": 26, "min_samples_split": 158, "min_samples_leaf": 12, "max_features": 0.15}]}, "drift_search": null, "watch": {"sums": {"bias_high": 0.0, "bias_low": 0.0, "error": 0.0}, "trail": [[1.0, 0.0, 0.603763532584904, 1.2810048485719985]], "alerting": []}, "fingerprint": "73e38a24a484e0e2", "worst": [{"series_id": "a", "score": 0.6959097706646264, "drifting": false}, {"series_id": "b", "score": 0.4412949266770385, "drifting": false}]}');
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
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',0,0,'{"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}',8.60285104084992147122e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',1,0,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',8.31966560854206615971e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',2,0,'{"max_depth": 19, "min_samples_split": 240, "min_samples_leaf": 36, "max_features": 0.15}',8.31966560854206615971e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',3,0,'{"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}',0.810128364768301);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',4,1,'{"max_depth": 30, "min_samples_split": 11, "min_samples_leaf": 12, "max_features": 0.15}',7.76599286107482411622e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',5,1,'{"max_depth": 27, "min_samples_split": 140, "min_samples_leaf": 36, "max_features": 0.4}',8.31966560854206615971e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',6,1,'{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}',8.09965315043879252598e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','coarse',7,1,'{"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}',0.810128364768301);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',0,0,'{"max_depth": 30, "min_samples_split": 11, "min_samples_leaf": 12, "max_features": 0.15}',9.95043049197335882638e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',1,0,'{"max_depth": 26, "min_samples_split": 85, "min_samples_leaf": 36, "max_features": 0.15}',9.58486454066443838151e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',2,0,'{"max_depth": 27, "min_samples_split": 11, "min_samples_leaf": 36, "max_features": 0.15}',9.72586703496121862677e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',3,0,'{"max_depth": 26, "min_samples_split": 222, "min_samples_leaf": 12, "max_features": 0.4}',9.66087235348938477841e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',4,1,'{"max_depth": 30, "min_samples_split": 31, "min_samples_leaf": 36, "max_features": 0.15}',9.72586703496121862677e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',5,1,'{"max_depth": 25, "min_samples_split": 77, "min_samples_leaf": 36, "max_features": 0.15}',9.71083168682490227574e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',6,1,'{"max_depth": 26, "min_samples_split": 31, "min_samples_leaf": 36, "max_features": 0.15}',9.72586703496121862677e-01);
INSERT INTO "search_trials" VALUES('sales','2024-02-27','fine',7,1,'{"max_depth": 26, "min_samples_split": 158, "min_samples_leaf": 12, "max_features": 0.15}',9.66087235348938477841e-01);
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
INSERT INTO "series" VALUES('sales','a','a',NULL,NULL,NULL,'{"shop": "a"}','active','2024-01-01','2024-02-29');
INSERT INTO "series" VALUES('sales','b','b',NULL,NULL,NULL,'{"shop": "b"}','active','2024-01-01','2024-02-29');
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
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',3,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',4,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',5,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',6,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-27','20270104T184454047644-ce7d02',7,'actuals added','info',1,116,'116 actuals added.','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',0,'shop is given','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',1,'units is finite','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',2,'unique_keys','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',3,'stale','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',4,'missing_series','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',5,'unit_change','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',6,'absent_rows','error',1,0,'','[]');
INSERT INTO "validation_results" VALUES('sales','2024-02-29','20270104T184458248947-9999a6',7,'actuals corrected','info',1,1,'1 actuals corrected.','[]');
CREATE INDEX runs_by_origin ON runs (job, origin);
CREATE INDEX runs_by_start ON runs (job, run_id);
CREATE UNIQUE INDEX runs_published_once ON runs (job, origin) WHERE status = 'published';
CREATE UNIQUE INDEX accuracy_key ON accuracy (job, origin, coalesce(series_id, ''), metric, coalesce(step, 0));
CREATE INDEX accuracy_by_series ON accuracy (job, series_id, origin);
CREATE UNIQUE INDEX drift_metrics_key ON drift_metrics (job, origin, coalesce(series_id, ''), metric);
CREATE INDEX drift_metrics_by_series ON drift_metrics (job, series_id, origin);
CREATE VIEW forecasts_latest AS SELECT f.* FROM jobs j CROSS JOIN forecasts f WHERE f.job = j.job AND f.origin = j.latest_origin;
CREATE VIEW forecast_vs_actual AS SELECT f.*, a.value AS actual, abs(a.value) AS absolute_actual, f.forecast - a.value AS error,
            abs(f.forecast - a.value) AS absolute_error,
            (f.forecast - a.value) * (f.forecast - a.value) AS squared_error,
            CASE WHEN a.value BETWEEN f.p10 AND f.p90 THEN 1 ELSE 0 END AS covered
        FROM forecasts f JOIN actuals a ON a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time;
CREATE VIEW timeline AS SELECT a.job, a.series_id, a.time, a.value AS actual, f.origin, f.step, f.forecast, f.p10, f.p50, f.p90
        FROM actuals a LEFT JOIN forecasts f ON a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time AND f.origin = (
            SELECT max(r.origin) FROM runs r WHERE r.job = a.job AND r.status = 'published' AND r.origin < a.time)
        UNION ALL
        SELECT f.job, f.series_id, f.target_time, NULL, f.origin, f.step, f.forecast, f.p10, f.p50, f.p90
        FROM (SELECT job, origin, lead(origin, 1, '9999-12-31') OVER (PARTITION BY job ORDER BY origin) AS next_origin
            FROM runs WHERE status = 'published') r CROSS JOIN forecasts f
        WHERE f.job = r.job AND f.origin = r.origin AND f.target_time <= r.next_origin
            AND NOT EXISTS (SELECT 1 FROM actuals a WHERE a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time);
COMMIT;
