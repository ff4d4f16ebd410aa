//! Builds a small graph with the crate's `ops`, and runs it.

use tensorflow::{ops, DataType, Result, Scope, Session, SessionOptions, SessionRunArgs, Tensor, Variable};

fn main() -> Result<()> {
    let mut scope = Scope::new_root_scope();
    let scope = &mut scope;
    let features = ops::Placeholder::new().dtype(DataType::Float).shape([1u64, 2]).build(scope)?;
    let weights = Variable::builder()
        .const_initial_value(Tensor::new(&[2, 1]).with_values(&[0.5f32, -1.0])?)
        .build(&mut scope.with_op_name("weights"))?;
    let product = ops::mat_mul(features.clone(), weights.output().clone(), scope)?;
    let score = ops::sigmoid(product, scope)?;
    println!("shape {}", scope.graph().tensor_shape(score.clone())?);

    let session = Session::new(&SessionOptions::new(), &scope.graph())?;
    let mut start = SessionRunArgs::new();
    start.add_target(weights.initializer());
    session.run(&mut start)?;

    let row = Tensor::new(&[1, 2]).with_values(&[4f32, 1.0])?;
    let mut args = SessionRunArgs::new();
    args.add_feed(&features, 0, &row);
    let fetched = args.request_fetch(&score, 0);
    session.run(&mut args)?;
    println!("score {:.3}", args.fetch::<f32>(fetched)?[0]);
    Ok(())
}
