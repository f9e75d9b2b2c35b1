//! An instance's own metadata address.

use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use super::{Served, exchange, wait_until};

const ID: &str = "GET /latest/meta-data/instance-id";

fn address_of(served: &Served, id: &str) -> String {
    served.instance(id)["metadata_url"].as_str().unwrap().strip_prefix("http://").unwrap().into()
}

#[test]
fn each_instance_has_a_port_that_is_guarded_and_closes_with_it() {
    let served = Served::still();
    let [first, second, again] = ["i-1", "i-2", "i-1"].map(|id| address_of(&served, id));
    assert!(first.starts_with("127.0.0.1:") && first == again);
    assert_eq!([&first, &second].map(|address| exchange(address, ID, "Host: localhost", "").1), ["i-1", "i-2"]);
    for headers in ["Host: other.example", "Host: localhost\r\nOrigin: http://other.example"] {
        assert_eq!(exchange(&first, ID, headers, "").0, 403);
    }
    assert_eq!(exchange(&first, "POST /clock/advance?by=1h", "Host: localhost", "").0, 404);
    served.call("SetDesiredCapacity&DesiredCapacity=2");
    served.advance("1h");
    wait_until(|| TcpStream::connect(&first).is_err());
    assert_eq!(exchange(&second, ID, "Host: localhost", "").0, 200);
}

#[test]
fn a_token_is_good_for_its_own_instance_until_it_expires() {
    let served = Served::still();
    let [first, second] = ["i-1", "i-2"].map(|id| address_of(&served, id));
    let ask = |ttl| {
        let headers = format!("Host: localhost\r\nX-aws-ec2-metadata-token-ttl-seconds: {ttl}");
        exchange(&first, "PUT /latest/api/token", &headers, "")
    };
    let read = |address, token: &str| {
        exchange(address, ID, &format!("Host: localhost\r\nX-aws-ec2-metadata-token: {token}"), "").0
    };
    assert_eq!(["0", "21601", "soon", "21600"].map(|ttl| ask(ttl).0), [400, 400, 400, 200]);
    let (long, short) = (ask("21600").1, ask("1").1);
    served.advance("7h");
    sleep(Duration::from_millis(1001));
    assert_eq!(
        [read(&first, &long), read(&second, &long), read(&first, "x"), read(&first, &short)],
        [200, 401, 401, 401]
    );
}
