//! Scores two products with the example ranker. Run it from the root of the checkout.

use tensorflow::{Graph, Result, SavedModelBundle, SessionOptions, SessionRunArgs, Tensor};

fn main() -> Result<()> {
    let mut graph = Graph::new();
    let bundle = SavedModelBundle::load(&SessionOptions::new(), ["serve"], &mut graph, "examples/ranker/model")?;
    let signature = bundle.meta_graph_def().get_signature("serving_default")?;
    let input = |key| graph.operation_by_name_required(&signature.get_input(key)?.name().name);

    let item_id = Tensor::new(&[2]).with_values(&[4i64, 21])?;
    let category = Tensor::new(&[2]).with_values(&["kitchen".to_string(), "books".to_string()])?;
    let price = Tensor::new(&[2]).with_values(&[24.99f32, 14.2])?;
    let rating = Tensor::new(&[2]).with_values(&[4.7f32, 4.8])?;
    let query_match = Tensor::new(&[2]).with_values(&[0.93f32, 0.66])?;

    let mut args = SessionRunArgs::new();
    args.add_feed(&input("item_id")?, 0, &item_id);
    args.add_feed(&input("category")?, 0, &category);
    args.add_feed(&input("price")?, 0, &price);
    args.add_feed(&input("rating")?, 0, &rating);
    args.add_feed(&input("query_match")?, 0, &query_match);
    let output = signature.get_output("click")?.name();
    let clicks = args.request_fetch(&graph.operation_by_name_required(&output.name)?, output.index);
    bundle.session.run(&mut args)?;

    for click in args.fetch::<f32>(clicks)?.iter() {
        println!("click {click:.3}");
    }
    Ok(())
}
