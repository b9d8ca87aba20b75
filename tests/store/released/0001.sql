BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE artifacts (
	run_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	hash VARCHAR NOT NULL, 
	size INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (run_id, name, version)
);
CREATE TABLE blobs (
	hash VARCHAR NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE claims (
	mailbox VARCHAR NOT NULL, 
	job BIGINT NOT NULL, 
	rank INTEGER NOT NULL, 
	wakes BIGINT NOT NULL, 
	due DOUBLE, 
	PRIMARY KEY (mailbox)
);
CREATE TABLE correlations (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	workflow VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	repo VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	source VARCHAR NOT NULL, 
	explicit BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE definitions (
	hash VARCHAR NOT NULL, 
	workflow VARCHAR NOT NULL, 
	activated_at DOUBLE NOT NULL, 
	bundle VARCHAR NOT NULL, 
	PRIMARY KEY (hash)
);
INSERT INTO "definitions" VALUES('1984c4d10c948c1cc4f8ccf9a593d228b14483dfaccc50c33ac1db3b5d2b5a23','backing-off',1800000000.0,'{"chain":[["backing-off.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: backing-off}\n\non:\n  start:\n    steps:\n    - {uses: test.do, with: {say: \"backed off\"}}\n"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
INSERT INTO "definitions" VALUES('589b7b19faf91c8c246f85f569d748d8c398c309680d01c30a6ef5f7ddd5f30f','caller',1800000000.0,'{"chain":[["caller.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: caller}\n\non:\n  start:\n    steps:\n    - {uses: run.call, with: {workflow: sleeper}}\n    - {uses: test.do, with: {say: \"called\"}}\n"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
INSERT INTO "definitions" VALUES('15e7909b5a3514b6037926b007edf40c8a41dc9b7bbcc6b329a66e61239d3178','failed',1800000000.0,'{"chain":[["failed.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: failed}\n\non:\n  start:\n    steps:\n    - {uses: test.do, with: {say: \"before failing\"}}\n    - {uses: test.do, with: {say: \"retried\"}}\n"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
INSERT INTO "definitions" VALUES('8222222599b5d595cf651759ddd23fce8bdf2fda8d6842e52c5836ebe8e316d9','gated',1800000000.0,'{"chain":[["gated.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: gated}\n\nstate:\n  initial: asking\n  terminal: done\n  asking:\n    on:\n      start: {steps: [{uses: gate.await, with: {key: ship}}]}\n      signal:gate-approved: {to: cooling, steps: [{uses: test.do, with: {say: \"approved\"}}]}\n  cooling:\n    after: {delay: 10m, to: done, steps: [{uses: test.do, with: {say: \"cooled\"}}]}\n"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
INSERT INTO "definitions" VALUES('e0be58d57584de370dc59f1ae11a82eabd0a80772e88514b4f115d1c4290ba4f','hooked',1800000000.0,'{"chain":[["hooked.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: hooked}\non: {''webhook:ping'': {steps: [{uses: test.do, with: {say: \"routed\"}}]}}"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
INSERT INTO "definitions" VALUES('993bc3b821fc4f29d20aab51b51c081a4e187779fd8c0a205a3862c20963f00b','interrupted',1800000000.0,'{"chain":[["interrupted.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: interrupted}\n\non:\n  start:\n    steps:\n    - {uses: test.do, with: {say: \"before the crash\"}}\n    - {uses: test.do, with: {say: \"resumed\"}}\n"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
INSERT INTO "definitions" VALUES('89f76b22247f3fb975cc011b556459fb3caeea5f861b8ea94371f558a61e16fb','sleeper',1800000000.0,'{"chain":[["sleeper.yml","apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: sleeper}\n\non:\n  start:\n    steps:\n    - {uses: test.do, with: {say: \"h\u00e9llo\"}, id: a}\n    - {uses: sleep, with: {duration: 1h}}\n    - {uses: test.do, with: {say: \"slept after {{ steps.a.say }}\"}}\n"]],"actions":[],"texts":{},"catalogs":null,"defaultVars":{},"onFailure":null,"permitted":null}');
CREATE TABLE deliveries (
	id VARCHAR NOT NULL, 
	source VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	lane VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	received_at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "deliveries" VALUES('dlv_66385f3a53cb800f29396','hooks','ping','seen','lane','',1800000000.0,X'7B7D');
INSERT INTO "deliveries" VALUES('dlv_66385f3a6b55310f29396','hooks','ping','seen','lane','',1800000000.0,X'7B7D');
INSERT INTO "deliveries" VALUES('dlv_66385f3a6b9d311f29396','hooks','ping','new','lane','',1800000000.0,X'7B7D');
CREATE TABLE events (
	id VARCHAR NOT NULL, 
	identity VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	source VARCHAR NOT NULL, 
	provider VARCHAR NOT NULL, 
	delivery_id VARCHAR, 
	subject VARCHAR NOT NULL, 
	time DOUBLE NOT NULL, 
	received_at DOUBLE NOT NULL, 
	sender VARCHAR NOT NULL, 
	sender_is_bot BOOLEAN NOT NULL, 
	sender_actor VARCHAR NOT NULL, 
	requires VARCHAR, 
	access VARCHAR, 
	roster VARCHAR NOT NULL, 
	duplicates INTEGER NOT NULL, 
	error VARCHAR NOT NULL, 
	decisions TEXT NOT NULL, 
	repo TEXT, 
	fields TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES('evt_66385f3a5613002f29396','evt_66385f3a5613002f29396','start','','',NULL,'',1800000000.0,1800000000.0,'olga',0,'',NULL,NULL,'',0,'','[]',NULL,'{"trigger":"manual","inputs":{},"item":null}');
INSERT INTO "events" VALUES('evt_66385f3a58d8803f29396','hooks webhook:ping seen','webhook:ping','hooks','webhook','dlv_66385f3a53cb800f29396','',1800000000.0,1800000000.0,'',0,'',NULL,NULL,'fd9dae747da4ca16',0,'','[{"workflow":"hooked","outcome":"created","reason":"started a run","rule":"/config/workflows/hooked.yml:4","run":"run_66385f3a5af6404f29396"}]',NULL,'{}');
INSERT INTO "events" VALUES('evt_66385f3a5ca4e06f29396','evt_66385f3a5ca4e06f29396','start','','',NULL,'',1800000000.0,1800000000.0,'',0,'',NULL,NULL,'',0,'','[]',NULL,'{"trigger":"call","inputs":{},"item":null}');
INSERT INTO "events" VALUES('evt_66385f3a622b408f29396','evt_66385f3a622b408f29396','start','','',NULL,'',1800000000.0,1800000000.0,'olga',0,'',NULL,NULL,'',0,'','[]',NULL,'{"trigger":"manual","inputs":{},"item":null}');
INSERT INTO "events" VALUES('evt_66385f3a658050af29396','evt_66385f3a658050af29396','start','','',NULL,'',1800000000.0,1800000000.0,'olga',0,'',NULL,NULL,'',0,'','[]',NULL,'{"trigger":"manual","inputs":{},"item":null}');
INSERT INTO "events" VALUES('evt_66385f3a671a50cf29396','evt_66385f3a671a50cf29396','start','','',NULL,'',1800000000.0,1800000000.0,'olga',0,'',NULL,NULL,'',0,'','[]',NULL,'{"trigger":"manual","inputs":{},"item":null}');
INSERT INTO "events" VALUES('evt_66385f3a697a10ff29396','evt_66385f3a697a10ff29396','start','','',NULL,'',1800000000.0,1800000000.0,'olga',0,'',NULL,NULL,'',0,'','[]',NULL,'{"trigger":"manual","inputs":{},"item":null}');
CREATE TABLE facts (
	name VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	value TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('skipped','',1800000000.0,'[]');
INSERT INTO "facts" VALUES('roster:fd9dae747da4ca16','',1800000000.0,'{"backing-off":{"hash":"1984c4d10c948c1cc4f8ccf9a593d228b14483dfaccc50c33ac1db3b5d2b5a23","file":"/config/workflows/backing-off.yml","standing":"loaded","mode":"active"},"caller":{"hash":"589b7b19faf91c8c246f85f569d748d8c398c309680d01c30a6ef5f7ddd5f30f","file":"/config/workflows/caller.yml","standing":"loaded","mode":"active"},"failed":{"hash":"15e7909b5a3514b6037926b007edf40c8a41dc9b7bbcc6b329a66e61239d3178","file":"/config/workflows/failed.yml","standing":"loaded","mode":"active"},"gated":{"hash":"8222222599b5d595cf651759ddd23fce8bdf2fda8d6842e52c5836ebe8e316d9","file":"/config/workflows/gated.yml","standing":"loaded","mode":"active"},"hooked":{"hash":"e0be58d57584de370dc59f1ae11a82eabd0a80772e88514b4f115d1c4290ba4f","file":"/config/workflows/hooked.yml","standing":"loaded","mode":"active"},"interrupted":{"hash":"993bc3b821fc4f29d20aab51b51c081a4e187779fd8c0a205a3862c20963f00b","file":"/config/workflows/interrupted.yml","standing":"loaded","mode":"active"},"sleeper":{"hash":"89f76b22247f3fb975cc011b556459fb3caeea5f861b8ea94371f558a61e16fb","file":"/config/workflows/sleeper.yml","standing":"loaded","mode":"active"}}');
INSERT INTO "facts" VALUES('roster','',1800000000.0,'"fd9dae747da4ca16"');
CREATE TABLE gates (
	id VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	life INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	status TEXT NOT NULL, 
	mail_id BIGINT NOT NULL, 
	path VARCHAR NOT NULL, 
	stay INTEGER, 
	opened_at DOUBLE NOT NULL, 
	decided_at DOUBLE, 
	decided_by VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	terms TEXT NOT NULL, 
	votes TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "gates" VALUES('gate_66385f3a6823f0df29396','run_66385f3a6718b0bf29396',1,'ship','','open',6,'644974a1d9d7~1',0,1800000000.0,NULL,'','','{"key":"ship","kind":"approval","wait":false,"prompt":"","role":"","quorum":null,"notBy":[],"requireReason":false,"timeout":null,"onTimeout":"reject","subject":""}','[]');
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	lane VARCHAR NOT NULL, 
	delivery_id VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	size INTEGER NOT NULL, 
	held BOOLEAN NOT NULL, 
	tries INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "inbox" VALUES(1,'hooks/lane','dlv_66385f3a6b55310f29396','',2,0,0);
INSERT INTO "inbox" VALUES(2,'hooks/lane','dlv_66385f3a6b9d311f29396','',2,0,0);
CREATE TABLE mail (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	life INTEGER NOT NULL, 
	event_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	kind TEXT NOT NULL, 
	status TEXT NOT NULL, 
	reason VARCHAR NOT NULL, 
	definition VARCHAR NOT NULL, 
	state_from VARCHAR NOT NULL, 
	state_to VARCHAR NOT NULL, 
	stay INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	pokes INTEGER NOT NULL, 
	queued_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	ended_at DOUBLE, 
	chosen TEXT, 
	batch TEXT, 
	error TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "mail" VALUES(1,'run_66385f3a5610d01f29396',1,'evt_66385f3a5613002f29396','start','create','parked','','589b7b19faf91c8c246f85f569d748d8c398c309680d01c30a6ef5f7ddd5f30f','new','',0,1,0,1800000000.0,1800000000.0,NULL,'{"rank":0,"of":1,"when":"","from":null}',NULL,NULL);
INSERT INTO "mail" VALUES(2,'run_66385f3a5af6404f29396',1,'evt_66385f3a58d8803f29396','webhook:ping','create','done','','e0be58d57584de370dc59f1ae11a82eabd0a80772e88514b4f115d1c4290ba4f','new','done',0,1,0,1800000000.0,1800000000.0,1800000000.0,'{"rank":0,"of":1,"when":"","from":null}',NULL,NULL);
INSERT INTO "mail" VALUES(3,'run_66385f3a5c37405f29396',1,'evt_66385f3a5ca4e06f29396','start','create','parked','','89f76b22247f3fb975cc011b556459fb3caeea5f861b8ea94371f558a61e16fb','new','',0,1,0,1800000000.0,1800000000.0,NULL,'{"rank":0,"of":1,"when":"","from":null}',NULL,NULL);
INSERT INTO "mail" VALUES(4,'run_66385f3a6226607f29396',1,'evt_66385f3a622b408f29396','start','create','failed','','15e7909b5a3514b6037926b007edf40c8a41dc9b7bbcc6b329a66e61239d3178','new','',0,1,0,1800000000.0,1800000000.0,1800000000.0,'{"rank":0,"of":1,"when":"","from":null}',NULL,'{"message":"not now","step":"test.do","uses":"test.do","path":"a98aee452f52~1","place":"/config/workflows/failed.yml:9","timedOut":false,"inDoubt":false}');
INSERT INTO "mail" VALUES(5,'run_66385f3a657e409f29396',1,'evt_66385f3a658050af29396','start','create','parked','','1984c4d10c948c1cc4f8ccf9a593d228b14483dfaccc50c33ac1db3b5d2b5a23','new','',0,1,0,1800000000.0,1800000000.0,NULL,'{"rank":0,"of":1,"when":"","from":null}',NULL,NULL);
INSERT INTO "mail" VALUES(6,'run_66385f3a6718b0bf29396',1,'evt_66385f3a671a50cf29396','start','create','done','','8222222599b5d595cf651759ddd23fce8bdf2fda8d6842e52c5836ebe8e316d9','asking','asking',0,1,0,1800000000.0,1800000000.0,1800000000.0,'{"rank":0,"of":1,"when":"","from":null}',NULL,NULL);
INSERT INTO "mail" VALUES(7,'run_66385f3a697860ef29396',1,'evt_66385f3a697a10ff29396','start','create','running','','993bc3b821fc4f29d20aab51b51c081a4e187779fd8c0a205a3862c20963f00b','new','',0,1,0,1800000000.0,1800000000.0,NULL,'{"rank":0,"of":1,"when":"","from":null}',NULL,NULL);
CREATE TABLE notes (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	kind VARCHAR NOT NULL, 
	"by" VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	data TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "notes" VALUES(1,'run_66385f3a5610d01f29396',1800000000.0,'start','olga','started the run',NULL);
INSERT INTO "notes" VALUES(2,'run_66385f3a6226607f29396',1800000000.0,'start','olga','started the run',NULL);
INSERT INTO "notes" VALUES(3,'run_66385f3a6226607f29396',1800000000.0,'failed','','test.do failed: not now','{"message":"not now","step":"test.do","uses":"test.do","path":"a98aee452f52~1","place":"/config/workflows/failed.yml:9","timedOut":false,"inDoubt":false}');
INSERT INTO "notes" VALUES(4,'run_66385f3a657e409f29396',1800000000.0,'start','olga','started the run',NULL);
INSERT INTO "notes" VALUES(5,'run_66385f3a6718b0bf29396',1800000000.0,'start','olga','started the run',NULL);
INSERT INTO "notes" VALUES(6,'run_66385f3a697860ef29396',1800000000.0,'start','olga','started the run',NULL);
CREATE TABLE places (
	id INTEGER NOT NULL, 
	"group" VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE runs (
	id VARCHAR NOT NULL, 
	workflow VARCHAR NOT NULL, 
	"key" VARCHAR, 
	holds_key BOOLEAN, 
	status TEXT NOT NULL, 
	state VARCHAR NOT NULL, 
	definition VARCHAR NOT NULL, 
	life INTEGER NOT NULL, 
	epoch INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	entry INTEGER NOT NULL, 
	stay INTEGER NOT NULL, 
	started BOOLEAN NOT NULL, 
	open_mail BIGINT, 
	last_mail BIGINT, 
	last_failed BOOLEAN NOT NULL, 
	degraded BOOLEAN NOT NULL, 
	paused VARCHAR NOT NULL, 
	parent_id VARCHAR, 
	parent_life INTEGER NOT NULL, 
	depth INTEGER NOT NULL, 
	children INTEGER NOT NULL, 
	released_by BIGINT, 
	source VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	own_repo BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	caller TEXT, 
	groups TEXT NOT NULL, 
	repo TEXT, 
	about TEXT NOT NULL, 
	spawn_vars TEXT NOT NULL, 
	vars TEXT NOT NULL, 
	inputs TEXT NOT NULL, 
	outputs TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('run_66385f3a5610d01f29396','caller',NULL,1,'waiting','new','589b7b19faf91c8c246f85f569d748d8c398c309680d01c30a6ef5f7ddd5f30f',1,1,4,1,0,1,1,1,0,0,'',NULL,0,0,1,NULL,'','',0,1800000000.0,1800000000.0,NULL,NULL,'[]',NULL,'{}','{}','{}','{}',NULL);
INSERT INTO "runs" VALUES('run_66385f3a5af6404f29396','hooked',NULL,NULL,'completed','done','e0be58d57584de370dc59f1ae11a82eabd0a80772e88514b4f115d1c4290ba4f',1,1,3,1,0,1,NULL,2,0,0,'',NULL,0,0,0,NULL,'hooks','',0,1800000000.0,1800000000.0,1800000000.0,NULL,'[]',NULL,'{}','{}','{}','{}','{}');
INSERT INTO "runs" VALUES('run_66385f3a5c37405f29396','sleeper',NULL,1,'waiting','new','89f76b22247f3fb975cc011b556459fb3caeea5f861b8ea94371f558a61e16fb',1,1,4,1,0,1,3,3,0,0,'','run_66385f3a5610d01f29396',1,1,0,NULL,'','',0,1800000000.0,1800000000.0,NULL,'{"mail":1,"path":"18e0f45d71c4~1"}','[]',NULL,'{}','{}','{}','{}',NULL);
INSERT INTO "runs" VALUES('run_66385f3a6226607f29396','failed',NULL,1,'failed','new','15e7909b5a3514b6037926b007edf40c8a41dc9b7bbcc6b329a66e61239d3178',1,1,3,1,0,1,NULL,4,1,0,'',NULL,0,0,0,NULL,'','',0,1800000000.0,1800000000.0,NULL,NULL,'[]',NULL,'{}','{}','{}','{}',NULL);
INSERT INTO "runs" VALUES('run_66385f3a657e409f29396','backing-off',NULL,1,'waiting','new','1984c4d10c948c1cc4f8ccf9a593d228b14483dfaccc50c33ac1db3b5d2b5a23',1,1,3,1,0,1,5,5,0,0,'',NULL,0,0,0,NULL,'','',0,1800000000.0,1800000000.0,NULL,NULL,'[]',NULL,'{}','{}','{}','{}',NULL);
INSERT INTO "runs" VALUES('run_66385f3a6718b0bf29396','gated',NULL,1,'waiting','asking','8222222599b5d595cf651759ddd23fce8bdf2fda8d6842e52c5836ebe8e316d9',1,1,4,1,0,1,NULL,6,0,0,'',NULL,0,0,0,NULL,'','',0,1800000000.0,1800000000.0,NULL,NULL,'[]',NULL,'{}','{}','{}','{}',NULL);
INSERT INTO "runs" VALUES('run_66385f3a697860ef29396','interrupted',NULL,1,'running','new','993bc3b821fc4f29d20aab51b51c081a4e187779fd8c0a205a3862c20963f00b',1,1,2,1,0,1,7,7,0,0,'',NULL,0,0,0,NULL,'','',0,1800000000.0,1800000000.0,NULL,NULL,'[]',NULL,'{}','{}','{}','{}',NULL);
CREATE TABLE steps (
	id INTEGER NOT NULL, 
	mail_id BIGINT NOT NULL, 
	path VARCHAR NOT NULL, 
	folded_into VARCHAR NOT NULL, 
	uses VARCHAR NOT NULL, 
	step_id VARCHAR NOT NULL, 
	status TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	tries INTEGER NOT NULL, 
	marker VARCHAR NOT NULL, 
	intent BOOLEAN NOT NULL, 
	settles_at DOUBLE, 
	first_tried_at DOUBLE NOT NULL, 
	started_at DOUBLE NOT NULL, 
	failing_since DOUBLE, 
	ended_at DOUBLE, 
	error TEXT, 
	waits_for TEXT, 
	inputs TEXT, 
	outputs TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "steps" VALUES(1,1,'18e0f45d71c4~1','','run.call','','waiting',1,1,'',0,NULL,1800000000.0,1800000000.0,NULL,NULL,NULL,'{"run":"run_66385f3a5c37405f29396"}','{"workflow":"sleeper"}',NULL);
INSERT INTO "steps" VALUES(2,2,'e6615d221c5f~1','','test.do','','done',1,1,'b6cdd44fefbf1778e902c6d8b65dee86',0,NULL,1800000000.0,1800000000.0,NULL,1800000000.0,NULL,NULL,'{"say":"routed"}','{"say":"routed"}');
INSERT INTO "steps" VALUES(3,3,'a','','test.do','a','done',1,1,'2b3c8cb6bb9be668103e017a4c457b3d',0,NULL,1800000000.0,1800000000.0,NULL,1800000000.0,NULL,NULL,'{"say":"héllo"}','{"say":"héllo"}');
INSERT INTO "steps" VALUES(4,3,'f8c2fd76242d~1','','sleep','','waiting',1,1,'',0,NULL,1800000000.0,1800000000.0,NULL,NULL,NULL,'{"until":1800003600.0}','{"duration":"1h"}',NULL);
INSERT INTO "steps" VALUES(5,4,'f8be9961524a~1','','test.do','','done',1,1,'ff181b70805f46a04fe797c9224ce725',0,NULL,1800000000.0,1800000000.0,NULL,1800000000.0,NULL,NULL,'{"say":"before failing"}','{"say":"before failing"}');
INSERT INTO "steps" VALUES(6,4,'a98aee452f52~1','','test.do','','failed',1,1,'83b4640808492e775532862b7ec2e890',0,0.0,1800000000.0,1800000000.0,NULL,1800000000.0,'{"message":"not now","step":"test.do","uses":"test.do","path":"a98aee452f52~1","place":"/config/workflows/failed.yml:9","timedOut":false,"inDoubt":false}',NULL,'{"say":"retried"}',NULL);
INSERT INTO "steps" VALUES(7,5,'43093e014c2a~1','','test.do','','waiting',1,1,'dd361729e9cf3746d59fb182b72e2576',0,0.0,1800000000.0,1800000000.0,1800000000.0,NULL,'{"message":"not now","step":"test.do","uses":"test.do","path":"43093e014c2a~1","place":"/config/workflows/backing-off.yml:8","timedOut":false,"inDoubt":false}','{"retryAt":1800000001.5546196}','{"say":"backed off"}',NULL);
INSERT INTO "steps" VALUES(8,6,'644974a1d9d7~1','','gate.await','','done',1,1,'',0,NULL,1800000000.0,1800000000.0,NULL,1800000000.0,NULL,NULL,'{"key":"ship"}','{"satisfied":false,"key":"ship","by":"","reason":""}');
INSERT INTO "steps" VALUES(9,7,'0f8cd53cb98f~1','','test.do','','done',1,1,'c79c23d4c0b88090e53a3e269cde1694',0,NULL,1800000000.0,1800000000.0,NULL,1800000000.0,NULL,NULL,'{"say":"before the crash"}','{"say":"before the crash"}');
INSERT INTO "steps" VALUES(10,7,'0dbbde9e0ad6~1','','test.do','','running',1,1,'99bec97ff3d2dbf7b8a51cf5e598e650',0,NULL,1800000000.0,1800000000.0,NULL,NULL,NULL,NULL,'{"say":"resumed"}',NULL);
CREATE TABLE strays (
	id INTEGER NOT NULL, 
	workflow VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	repo VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	event_id VARCHAR NOT NULL, 
	action VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE timers (
	name VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	due DOUBLE NOT NULL, 
	run_id VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "timers" VALUES('step:d1006af4dc6f578aecfbc45a2a595775','step',1800003600.0,'run_66385f3a5c37405f29396','{"mail":3,"path":"f8c2fd76242d~1"}');
INSERT INTO "timers" VALUES('step:dd361729e9cf3746d59fb182b72e2576','step',1.80000000155461955062e+09,'run_66385f3a657e409f29396','{"mail":5,"path":"43093e014c2a~1"}');
CREATE TABLE transcripts (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	turn VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	entry TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_artifacts_hash ON artifacts (hash);
CREATE INDEX ix_claims_job ON claims (job);
CREATE INDEX correlations_by_ref ON correlations (name, repo, kind);
CREATE INDEX ix_correlations_run_id ON correlations (run_id);
CREATE INDEX ix_definitions_workflow ON definitions (workflow);
CREATE INDEX ix_events_delivery_id ON events (delivery_id);
CREATE INDEX events_by_name ON events (name, id);
CREATE INDEX events_with_subject ON events (id, subject);
CREATE UNIQUE INDEX one_event_an_occurrence ON events (identity);
CREATE INDEX ix_facts_run_id ON facts (run_id);
CREATE INDEX gates_open ON gates (id) WHERE status = 'open';
CREATE INDEX gates_by_run ON gates (run_id, status);
CREATE INDEX inbox_by_lane ON inbox (lane, id);
CREATE INDEX inbox_held ON inbox (lane) WHERE held;
CREATE INDEX mail_by_event ON mail (event_id);
CREATE INDEX mail_by_run ON mail (run_id, status, id);
CREATE INDEX mail_unfinished ON mail (run_id, status) WHERE status IN ('queued', 'running');
CREATE INDEX ix_notes_run_id ON notes (run_id);
CREATE INDEX ix_places_run_id ON places (run_id);
CREATE INDEX places_by_group ON places ("group", id);
CREATE UNIQUE INDEX one_live_run_a_key ON runs (workflow, "key", holds_key);
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_workflow ON runs (workflow, id);
CREATE INDEX runs_live ON runs (workflow, status) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX one_record_a_step ON steps (mail_id, path);
CREATE INDEX steps_by_fold ON steps (mail_id, folded_into);
CREATE INDEX strays_by_ref ON strays (repo, name, kind);
CREATE INDEX ix_timers_due ON timers (due);
CREATE INDEX ix_timers_run_id ON timers (run_id);
CREATE INDEX transcripts_by_run ON transcripts (run_id, id);
COMMIT;
