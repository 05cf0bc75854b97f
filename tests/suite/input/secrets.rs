use serde_json::json;

use crate::support::{bundle, stdout, whystuck};

/// Each text as `show apps` prints it, when it is an application's name.
fn shown(texts: &[&str]) -> String {
    let app = |(number, name)| json!({"id": format!("application_1_{number}"), "state": "RUNNING", "name": name});
    let apps = json!({"apps": {"app": texts.iter().enumerate().map(app).collect::<Vec<_>>()}});
    let case = bundle().file("apps", apps.to_string());
    stdout(whystuck().args(["show", "apps", "--format", "json"]).arg(case.path()))
}

#[test]
fn secrets_are_masked_in_every_form() {
    let texts = [
        "java -Djavax.net.ssl.keyStorePassword=hunter -Xmx1g",
        "fs.s3a.secret.key = hunter",
        "DB_PASSWORD: hunter two",
        "sqoop --password hunter --table t",
        "beeline -n ann -p hunter22",
        "jdbc:mysql://db/x?user=ann&password=hunter&ssl=true",
        "jdbc:hive2://db:10000/;password=hunter;ssl=true",
        "jdbc:oracle:thin:ann/hunter@db:1521/x",
        "https://ann:hunter@db/path",
        "https://ann:p@ss/hunter@db/path",
        "https://store/blob?sv=1&sig=hunter%3D",
        "curl -u ann:hunter http://rm",
        "Authorization: Basic hunter==",
        "sent Bearer hunter123456",
        "zk auth digest:ann:hunter",
        r#"{"apiKey":"hunter \" hunter"}"#,
        r#"{\"token\": \"hunter\"}"#,
        r#"{"name":"ssl.keystore.password","value":"hunter"}"#,
        "<name>ldap.bind.password</name>\n  <value>hunter</value>",
        "- name: AWS_SECRET_ACCESS_KEY\n  value: hunter",
        "LoginModule required username=\"ann\" password=\"two hunter\";",
        "fs.azure.account.key.acme.blob.core.windows.net=hunter",
        "login with password hunter22 failed",
        "got eyJhunterhunterhunter.hunter.hunter back",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter\n-----END RSA PRIVATE KEY-----",
    ];
    let shown = shown(&texts);
    assert_eq!(shown.lines().filter(|line| line.contains("hunter")).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(shown.lines().filter(|line| line.contains("****")).count(), texts.len());
}

#[test]
fn what_schedulers_ordinarily_say_is_not_masked() {
    let texts = [
        "AMRMTokenSecretManager: Creating password for appattempt_1790000000000_0001_000001",
        "NMTokenSecretManagerInRM: Sending NMToken for nodeId : worker-01:8041",
        "SecretManager$InvalidToken: appattempt_1790000000000_0001_000001 not found",
        "Rolling master-key for container-tokens",
        "Failed to renew token: Kind: HDFS_DELEGATION_TOKEN, Service: ha-hdfs:prod",
        "root.secret: 3 applications wait",
        "hadoop.security.authorization=true hadoop.security.authentication=kerberos",
        "allocationKey=pod-1234567 topologyKey: zone-1234",
        "hadoop.security.credential.provider.path=jceks://hdfs@nn:8020/keys.jceks",
        "http://rm:8088/proxy/application_1_0001/?user=ann@example.com",
        "PWD=/data/yarn/local mkdir -p /data/disk1",
    ];
    let shown = shown(&texts);
    assert_eq!(texts.into_iter().filter(|text| !shown.contains(text)).collect::<Vec<_>>(), [""; 0]);
}
