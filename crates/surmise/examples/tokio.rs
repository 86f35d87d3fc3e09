//! Async host functions on tokio. A runtime is `Send`, so each request is an ordinary spawned task.

use std::time::Duration;

use surmise::{Function, Promise, Runtime};

const HANDLER: &str = "async (goods) => {
  const prices = await Promise.all(goods.map((name) => lookUpPrice(name)));
  return prices.reduce((sum, price) => sum + price, 0);
}";

async fn look_up_price(name: String) -> Result<usize, String> {
    tokio::time::sleep(Duration::from_millis(10)).await;
    if name.is_empty() { Err("a name is needed".to_owned()) } else { Ok(name.len() * 100) }
}

async fn handle(goods: Vec<&'static str>) -> surmise::Result<u32> {
    let mut rt = Runtime::builder().timeout(Duration::from_secs(1)).build()?;
    rt.async_function("lookUpPrice", look_up_price)?;
    let handler: Function = rt.eval(HANDLER)?;
    let total: Promise = handler.call(&mut rt, (goods,))?;
    rt.resolve_async(&total).await
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        for request in [vec!["tea", "milk"], vec![""]].map(|goods| tokio::spawn(handle(goods))) {
            match request.await? {
                Ok(total) => println!("total: {total}"),
                Err(error) => println!("failed: {error}"),
            }
        }
        Ok(())
    })
}
